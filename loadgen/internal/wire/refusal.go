package wire

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// accountCodes are the error types, codes and reasons by which providers blame the caller's account.
var accountCodes = []string{
	"insufficient_quota", "invalid_api_key", "billing_hard_limit_reached", "billing_not_active", // OpenAI
	"credit_balance_exhausted", "project_spend_limit_exceeded", "account_deactivated",
	"billing_error", "authentication_error", "enforced_spend_limit_reached", // Anthropic
	"api_key_invalid", "api_key_expired", "billing_disabled", // Gemini
	"exceeded_current_quota_error", "arrearage", // Moonshot, Alibaba
	"budget_exceeded", "no_db_connection", // LiteLLM; with no database, the second is its answer to a wrong key
}

// accountWords begin the messages of those that give no code. Only a beginning counts: a gateway that
// quotes its provider has run out itself, and that is an outage for its users too.
var accountWords = []string{
	"incorrect api key", "invalid api key", "api key not valid", "api key expired", // xAI, Gemini
	"you exceeded your current quota", "insufficient balance", "insufficient credits", // OpenAI, DeepSeek, OpenRouter
	"your credit balance is too low", "you have reached your specified", // Anthropic
}

// checkerTrouble is how programs tell that they could not reach what they depend on.
var checkerTrouble = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`(not|n't|unable to|fail(ed|ure) to|error) (\w+ )?(connect|reach)`,
	`connect(ion|ions)?(\s\w+)? ?(refused|reset|failed|failure|error|closed|lost|pool|terminated|aborted)`,
	`(lost|closed|terminating|too many|no available) (the |database )?(connection|clients)`,
	`(connect\w*|read|pool|query|operation|i/o|database|db|redis) ?time(d )?out|timed out (fetching|waiting|while)`,
	`(database|db|postgres\w*|redis|service|backend|store) (\w+ ){0,2}(down|unavailable|unreachable|locked|error)`,
	`database system is|query engine|prisma|operationalerror|econn(refused|reset)|deadline exceeded`,
	`no such host|name resolution|name or service not known`,
}, "|"))

// CouldNotCheckKey reports whether a refusal of the key tells of the gateway's own trouble, such as a lost database.
// Only its words can: the status and the codes are those of a bad key.
func CouldNotCheckKey(body []byte) bool { return checkerTrouble.MatchString(ErrorMessage(body)) }

// HasNoBackend reports whether a refusal is LiteLLM's for a model whose backends have all failed. Its status is 429.
func HasNoBackend(body []byte) bool {
	return slices.Contains(ErrorCodes(body), "all_deployments_in_cooldown")
}

// BlamesAccount reports whether an error's body tells of a bad key or an empty account.
func BlamesAccount(body []byte) bool {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte(byteOrderMark)))
	message := strings.ToLower(strings.ReplaceAll(ErrorMessage(body), "%20", " "))
	return slices.ContainsFunc(accountWords, func(words string) bool { return strings.HasPrefix(message, words) }) ||
		hasAccountCode(jx.DecodeBytes(body), "", maxMessageDepth+2)
}

func hasAccountCode(d *jx.Decoder, key string, depth int) (found bool) {
	// Broken JSON ends the search, and what was found until then stands.
	switch next := d.Next(); {
	case next == jx.Object && depth > 0:
		_ = d.Obj(func(d *jx.Decoder, key string) error {
			found = hasAccountCode(d, key, depth-1) || found
			return nil
		})
	case next == jx.Array && depth > 0:
		_ = d.Arr(func(d *jx.Decoder) error { found = hasAccountCode(d, key, depth-1) || found; return nil })
	case next == jx.String && (key == "type" || key == "code" || key == "error_code" || key == "reason"):
		code, _ := d.Str()
		found = slices.Contains(accountCodes, strings.ToLower(code))
	default:
		_ = d.Skip()
	}
	return found
}
