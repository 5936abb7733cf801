package upload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

func (d Destination) connectS3(ctx context.Context, transport http.RoundTripper) (putFunc, error) {
	endpoint, err := d.findEndpoint("https", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
	if err != nil {
		return nil, err
	}
	region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	if endpoint == nil {
		endpoint = &url.URL{Scheme: "https", Host: "s3.amazonaws.com"}
		if !strings.HasPrefix(region, "cn-") && !strings.HasPrefix(region, "us-gov-") {
			region = "" // the machine's region needn't be the bucket's, which the client then asks for
		}
	}
	region = cmp.Or(d.region, region)
	keys, err := s3Keys(ctx, transport)
	if err != nil {
		return nil, err
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: keys, Secure: endpoint.Scheme == "https", Region: region, Transport: transport, MaxRetries: attempts,
	})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, o object) error {
		options := minio.PutObjectOptions{ContentType: o.contentType}
		_, err := client.PutObject(ctx, o.bucket, o.name, o.file, o.size, options)
		if refusal := minio.ToErrorResponse(err); refusal.Code != "" {
			return fmt.Errorf("%s: %q", refusal.Code, refusal.Message)
		}
		return err
	}, nil
}

// s3Keys searches in the order of AWS's own tools. Unlike the library's chain, it says what went
// wrong rather than going on without keys.
func s3Keys(ctx context.Context, transport http.RoundTripper) (*credentials.Credentials, error) {
	id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	if id != "" && secret != "" {
		return credentials.NewStaticV4(id, secret, os.Getenv("AWS_SESSION_TOKEN")), nil
	}
	if id != "" || secret != "" {
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	}
	search := &credentials.CredContext{
		Context: ctx,
		Client:  &http.Client{Transport: transport, Timeout: credentialsTimeout},
	}
	profile := credentials.NewFileAWSCredentials("", "")
	if found, err := profile.GetWithContext(search); err == nil && found.AccessKeyID != "" {
		return profile, nil
	}
	if name := os.Getenv("AWS_PROFILE"); name != "" {
		return nil, fmt.Errorf("the AWS credentials file has no keys for the profile %q", name)
	}
	identity := credentials.NewIAM("")
	if _, err := identity.GetWithContext(search); err != nil {
		return nil, fmt.Errorf("no keys in AWS_ACCESS_KEY_ID or the AWS credentials file, "+
			"and no role for this machine: %w", err)
	}
	return identity, nil
}
