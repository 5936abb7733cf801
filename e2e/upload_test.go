//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// startSeaweedFS serves S3 with one pair of keys and a bucket named reports. It puts the endpoint and
// the keys in the environment, so that llmload searches for neither.
func startSeaweedFS(t *testing.T) *minio.Client {
	const id, secret = "tester", "correct-horse"
	identities := writeFile(t, "s3.json",
		`{"identities":[{"name":"tester","credentials":[{"accessKey":"`+id+`","secretKey":"`+secret+`"}],"actions":["Admin","Read","Write","List"]}]}`)
	address := freeAddress(t)
	args := []string{
		"server", "-dir=" + t.TempDir(), "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=0", "-s3", "-s3.config=" + identities, "-s3.port.iceberg=0",
	}
	port := func(address string) string {
		_, port, _ := net.SplitHostPort(address)
		return port
	}
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, "-"+flag+"="+port(freeAddress(t)))
	}
	weed := startProcess(t, exec.Command(tool(t, "weed"), append(args, "-s3.port="+port(address))...))

	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(id, secret, ""), MaxRetries: 1})
	if err != nil {
		t.Fatal(err)
	}
	weed.awaitReady(func() error { return client.MakeBucket(t.Context(), "reports", minio.MakeBucketOptions{}) })
	weed.awaitReady(func() error {
		_, err := client.PutObject(t.Context(), "reports", "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{})
		return err
	})
	t.Setenv("AWS_ENDPOINT_URL_S3", "http://"+address)
	t.Setenv("AWS_ACCESS_KEY_ID", id)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	t.Setenv("AWS_SESSION_TOKEN", "")
	return client
}

func TestUploadToS3(t *testing.T) {
	store, simulator := startSeaweedFS(t), startSimulator(t)
	bench := func() (string, finished) {
		dir := t.TempDir()
		return dir, runProgram(t, llmload, "bench", "--url="+simulator.url, "--concurrency=2", "--requests=4", "--output-tokens=4",
			"--report.per-request", "--report.dir="+dir, "--report.upload=s3://reports/release 1")
	}

	dir, result := bench()
	files, _ := os.ReadDir(dir)
	if result.code != 0 || len(files) < 3 {
		t.Fatalf("%d files after %+v", len(files), result)
	}
	for _, file := range files {
		local, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		object, err := store.GetObject(t.Context(), "reports", "release 1/"+file.Name(), minio.GetObjectOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if stored, err := io.ReadAll(object); err != nil || !bytes.Equal(stored, local) {
			t.Errorf("%s: %d bytes are stored of %d: %v", file.Name(), len(stored), len(local), err)
		}
	}

	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong-horse")
	dir, result = bench()
	if _, err := os.Stat(filepath.Join(dir, "summary.json")); err != nil || result.code != 1 ||
		!strings.Contains(result.stderr, "SignatureDoesNotMatch") || strings.Contains(result.stdout+result.stderr, "horse") {
		t.Errorf("with a wrong key, the report must stay and the cause be named: %v, %+v", err, result)
	}
}
