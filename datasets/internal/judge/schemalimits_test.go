package judge

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

func nested(keyword string, depth int, leaf string) string {
	return strings.Repeat(`{"`+keyword+`":`, depth) + leaf + strings.Repeat("}", depth)
}

// listOf joins count items, in which each @ becomes the item's number.
func listOf(count int, item string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "@", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func allOf(count int, item string) string { return `{"allOf":[` + listOf(count, item) + `]}` }

func TestACostlySchemaIsRefusedWithItsLimit(t *testing.T) {
	for name, c := range map[string]struct{ schema, want string }{
		"one level too deep":   {nested("items", 65, "{}"), "deeper than the limit of 64"},
		"4,000 deep":           {nested("items", 4000, "{}"), "deeper than the limit of 64"},
		"past the parser":      {nested("not", 20_000, "{}"), "deeper than the limit of 64"},
		"deep in lists":        {nested("const", 1, strings.Repeat("[", 99)+strings.Repeat("]", 99)), "limit of 64"},
		"many faults":          {allOf(50_000, "1"), "50000 values"},
		"many objects":         {allOf(5000, "{}"), "5000 objects and booleans"},
		"many booleans":        {allOf(5000, "true"), "5000 objects and booleans"},
		"wide and deep":        {nested("not", 50, allOf(1000, "{}")), "depths of its objects"},
		"many references":      {allOf(1001, `{"$ref":"#/x/@"}`), "1000 different IDs"},
		"many anchors":         {allOf(1001, `{"$dynamicAnchor":"a@"}`), "1000 different IDs"},
		"much under one key":   {nested(strings.Repeat("k", 5000), 1, allOf(500, "{}")), "paths"},
		"a long number":        {`{"minimum":` + strings.Repeat("9", 401) + `}`, "400 characters"},
		"a huge number":        {`{"multipleOf":1E999999}`, "exponent"},
		"a tiny number":        {`{"multipleOf":1e-99999999999999999999}`, "exponent"},
		"many repeats":         {allOf(201, `{"pattern":"a{1000}"}`), "200000 steps"},
		"repeats in keys":      {`{"patternProperties":{` + listOf(201, `"@a{1000}":{}`) + `}}`, "200000 steps"},
		"many classes":         {`{"pattern":"` + strings.Repeat(`\\PL`, 2000) + `"}`, "200000 steps"},
		"repeats of a class":   {allOf(20, `{"pattern":"^\\pL{990}$"}`), "200000 steps"},
		"wide ranges, no case": {`{"pattern":"(?i)` + strings.Repeat(`[B-\\x{1e942}]`, 50) + `"}`, "200000 steps"},
	} {
		if _, err := NewSchema([]byte(c.schema)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestALargeSchemaWithinTheLimitsJudges(t *testing.T) {
	const name = `"$defs":{"name":{"type":"string","pattern":"^[\\p{L} ]{1,255}$"}}`
	names := listOf(2000, `"p@":{"$ref":"#/$defs/name"}`)
	for _, c := range []struct{ schema, right, wrong string }{
		{nested("not", 63, `{"type":"string"}`), `1`, `"a"`},
		{`{"properties":{` + names + `},` + name + `}`, `{"p9":"é"}`, `{"p9":"1"}`},
		{`{"enum":[` + listOf(20_000, "@") + `]}`, `19999`, `20000`},
		{`{"maximum":1.7976931348623157e308,"minimum":5e-324}`, `1`, `0`},
	} {
		schema, err := NewSchema([]byte(c.schema))
		if err != nil {
			t.Fatalf("%.40s: %v", c.schema, err)
		}
		// The fake clock stands still, so a slow machine does not run out of time.
		synctest.Test(t, func(t *testing.T) {
			if right, wrong := JSON(schema)(c.right, ""), JSON(schema)(c.wrong, ""); right != Right || wrong != Wrong {
				t.Errorf("%.40s: got %v and %v", c.schema, right, wrong)
			}
		})
	}
}

func TestOnlyOneOfASchemasFaultsIsTold(t *testing.T) {
	_, err := NewSchema([]byte(allOf(1000, "1")))
	const want = "it isn't a valid JSON Schema: at '/allOf/0': got number, want boolean or object"
	if err == nil || err.Error() != want {
		t.Errorf("got %.200v", err)
	}
}

func TestAToolWhoseSchemaIsPastALimitSaysNothingOfTheServer(t *testing.T) {
	tools := ParseTools([]byte(`[{"name":"f","parameters":` + nested("items", 4000, "{}") + `}]`))
	if got := new(Schemas).Call(tools, "f", "{}"); got != Unknown {
		t.Errorf("got %v", got)
	}
}

func TestASchemaJudgesManyAnswersAtOnce(t *testing.T) {
	schema, err := NewSchema([]byte(`{"type":"array"}`))
	if err != nil {
		t.Fatal(err)
	}
	var judges sync.WaitGroup
	for range 8 {
		judges.Go(func() {
			if got := JSON(schema)("{}", ""); got != Wrong {
				t.Errorf("got %v", got)
			}
		})
	}
	judges.Wait()
}

func TestAPatternHasTheSameLimitOutsideASchema(t *testing.T) {
	if _, err := NewPattern(strings.Repeat("a{1000}", 201)); err == nil {
		t.Error("a costly pattern was compiled")
	}
	if pattern, err := NewPattern(`(?i)^[а-я]\pL{1,1000}$`); err != nil || !pattern.MatchString("Да") {
		t.Errorf("got %v, %v", pattern, err)
	}
}
