package settings

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/config"
	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/internal/secret"
)

type (
	defaulter    interface{ SetDefaults() }
	scalarSetter interface{ SetScalar(text string) error }
	// callbackUnmarshaler is the YAML v2 interface, which Prometheus's types implement.
	callbackUnmarshaler interface {
		UnmarshalYAML(unmarshal func(any) error) error
	}
)

// Decode fills the value that into points to, after expanding ${NAME} and ${NAME:-default}.
// An unknown key is an error. Each new value starts from its SetDefaults, if it has one, and a
// type with a SetScalar method may be written as a scalar too.
func (d *Document) Decode(into any) error {
	unknown, err := d.DecodeLoosely(into)
	if len(unknown) > 0 {
		return d.Locate(unknown[0])
	}
	return err
}

// DecodeLoosely is Decode, but returns an *Error for each unknown key and carries on.
func (d *Document) DecodeLoosely(into any) (unknown []error, err error) {
	root, err := d.expand(d.root)
	if err != nil {
		return nil, d.Locate(err)
	}
	var walk decoder
	value := reflect.ValueOf(into).Elem()
	setDefaults(value)
	err = walk.decode(root, value, nil)
	return walk.unknown, d.Locate(err)
}

// maxUnknownKeys bounds what DecodeLoosely returns.
const maxUnknownKeys = 1000

type decoder struct {
	unknown []error
}

func setDefaults(value reflect.Value) {
	if target, ok := value.Addr().Interface().(defaulter); ok {
		target.SetDefaults()
	}
}

func fresh(kind reflect.Type) reflect.Value {
	value := reflect.New(kind).Elem()
	setDefaults(value)
	return value
}

func extend(path []string, step string) []string {
	return append(slices.Clip(path), step)
}

func at(path []string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Path: path, Err: err}
}

func (d *decoder) decode(node *yaml.Node, value reflect.Value, path []string) error {
	if isNull(node) {
		return nil
	}
	if node.Kind == yaml.ScalarNode && len(path) > 0 {
		rememberSecrets(path[len(path)-1], node.Value)
	}
	switch target := value.Addr().Interface().(type) {
	case scalarSetter:
		if node.Kind == yaml.ScalarNode {
			return at(path, target.SetScalar(node.Value))
		}
	case *config.Secret:
		// Whoever is sent it may echo it, and a library may then log that.
		secret.Remember(node.Value)
		return at(path, decodeScalar(node, value))
	case callbackUnmarshaler:
		return d.decodeForeign(node, target, path)
	case yaml.Unmarshaler:
		return at(path, target.UnmarshalYAML(node))
	}
	switch value.Kind() {
	case reflect.Pointer:
		if value.IsNil() {
			value.Set(fresh(value.Type().Elem()).Addr())
		}
		return d.decode(node, value.Elem(), path)
	case reflect.Struct:
		return d.decodeStruct(node, value, path)
	case reflect.Slice:
		return d.decodeList(node, value, path)
	case reflect.Map:
		return d.decodeMap(node, value, path)
	case reflect.Interface:
		return d.decodeFree(node, value, path)
	default:
		return at(path, decodeScalar(node, value))
	}
}

// rememberSecrets sees to those that are not typed as secrets.
func rememberSecrets(key, value string) {
	if strings.HasSuffix(key, "url") {
		secret.Remember(secret.InAddress(value)...)
	}
	// A slip such as api_key_file: KEY would come out as a file that is missing.
	name, isFile := strings.CutSuffix(key, "_file")
	if isFile && secret.IsName(name) && secret.LooksRandom(value) && !strings.ContainsAny(value, `/\`) {
		secret.Remember(value)
	}
}

// decodeForeign serves another package's UnmarshalYAML with this decoder, so that its faults get
// the same keys and lines as ours.
func (d *decoder) decodeForeign(node *yaml.Node, target callbackUnmarshaler, path []string) error {
	err := target.UnmarshalYAML(func(into any) error {
		return d.decode(node, reflect.ValueOf(into).Elem(), path)
	})
	if _, placed := errors.AsType[*Error](err); placed {
		return err
	}
	return at(path, err)
}

func (d *decoder) decodeStruct(node *yaml.Node, value reflect.Value, path []string) error {
	if node.Kind != yaml.MappingNode {
		return at(path, fmt.Errorf("want keys and values, not %s", shapeOf(node)))
	}
	known := fieldsOf(value)
	for key, child := range pairs(node) {
		var err error
		switch field, found := known.byKey[key.Value]; {
		case found:
			err = d.decode(child, field, extend(path, key.Value))
		case known.rest.IsValid():
			err = d.decodeEntry(key, child, known.rest, path)
		case len(d.unknown) < maxUnknownKeys:
			d.unknown = append(d.unknown, at(extend(path, key.Value), known.unknownKey(key.Value)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeList(node *yaml.Node, value reflect.Value, path []string) error {
	items := node.Content
	switch {
	case node.Kind == yaml.ScalarNode && value.Type().Elem().Kind() == reflect.String:
		items = []*yaml.Node{node}
	case node.Kind != yaml.SequenceNode:
		return at(path, fmt.Errorf("want a list, whose items start with a dash, not %s", describe(node)))
	}
	list := reflect.MakeSlice(value.Type(), 0, 0)
	for i, child := range items {
		item, itemPath := fresh(value.Type().Elem()), extend(path, strconv.Itoa(i))
		if isNull(child) && item.Kind() != reflect.Interface {
			return at(itemPath, errors.New("the item is empty"))
		}
		if err := d.decode(child, item, itemPath); err != nil {
			return err
		}
		list = reflect.Append(list, item)
	}
	value.Set(list)
	return nil
}

func (d *decoder) decodeMap(node *yaml.Node, value reflect.Value, path []string) error {
	if node.Kind != yaml.MappingNode {
		return at(path, fmt.Errorf("want keys and values, not %s", shapeOf(node)))
	}
	value.Set(reflect.MakeMap(value.Type()))
	for key, child := range pairs(node) {
		if err := d.decodeEntry(key, child, value, path); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeEntry(key, child *yaml.Node, entries reflect.Value, path []string) error {
	path = extend(path, key.Value)
	name, entry := fresh(entries.Type().Key()), fresh(entries.Type().Elem())
	if err := d.decode(key, name, path); err != nil {
		return err
	}
	if entries.IsNil() {
		entries.Set(reflect.MakeMap(entries.Type()))
	}
	err := d.decode(child, entry, path)
	entries.SetMapIndex(name, entry)
	return err
}

// decodeFree fills an empty interface with what JSON can hold, such as a request's extra body.
func (d *decoder) decodeFree(node *yaml.Node, value reflect.Value, path []string) error {
	kind := reflect.TypeFor[string]()
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		kind = reflect.TypeFor[map[string]any]()
	case node.Kind == yaml.SequenceNode:
		kind = reflect.TypeFor[[]any]()
	case tag == "!!bool":
		kind = reflect.TypeFor[bool]()
	case tag == "!!int":
		kind = reflect.TypeFor[int]()
	case tag == "!!float":
		kind = reflect.TypeFor[float64]()
	}
	typed := fresh(kind)
	err := d.decode(node, typed, path)
	value.Set(typed)
	return err
}
