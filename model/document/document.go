// Package document reads and prints the YAML and JSON of manifests and saved plans.
// It refuses whatever would cost much time or memory before it is expanded.
package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	maxBytes  = 2 << 20
	maxValues = 200000 // of a file, keys included
	maxDepth  = 100
	maxKeys   = 1000  // of a mapping; the library compares every pair
	maxItems  = 10000 // of a list
)

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB", maxBytes>>20)

// ReadAll is [io.ReadAll], but stops with an error past the limit on a file's size.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	return data, err
}

// Each calls f with every document that is not empty, and its number from 1.
// An error, of f or its own, ends it and is given that number.
func Each(data []byte, f func(n int, document map[string]any) error) error {
	if len(data) > maxBytes {
		return errTooLarge
	}
	data = bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n")) // files that were joined keep their byte-order marks
	decoder, left := yaml.NewDecoder(bytes.NewReader(data)), budget{maxBytes, maxValues}
	for n := 1; ; n++ {
		document, err := next(decoder, &left)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && document != nil {
			err = f(n, document)
		}
		if err != nil {
			return fmt.Errorf("document %d: %w%s", n, err, quoteLine(data, err))
		}
	}
}

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(?:found character|mapping values|could not find expected .:.)`)

// quoteLine shows the line of a syntax error whose cause may be invisible, such as a tab or a no-break space.
func quoteLine(data []byte, err error) string {
	match := syntaxError.FindStringSubmatch(err.Error())
	if match == nil || !utf8.Valid(data) {
		return ""
	}
	n, _ := strconv.Atoi(cmp.Or(match[1], "1"))
	lines := bytes.Split(data, []byte("\n"))
	return fmt.Sprintf(", in %.100q", bytes.Join(lines[min(max(n-2, 0), len(lines)):min(n, len(lines))], []byte("\n")))
}

func next(decoder *yaml.Decoder, left *budget) (document map[string]any, err error) {
	var root yaml.Node
	if err := decoder.Decode(&root); err != nil {
		return nil, err
	}
	node := root.Content[0]
	if node.Kind != yaml.MappingNode && node.ShortTag() != "!!null" {
		return nil, fmt.Errorf("line %d: want an object with fields, such as apiVersion and kind", node.Line)
	}
	if err := left.spend(node, 0); err != nil {
		return nil, err
	}
	err = node.Decode(&document)
	return document, err
}

// A budget is what a file may still come to, with its aliases written out.
type budget struct{ bytes, values int }

// spend checks a node against the limits. On the way it makes dates stay text, as they do for kubectl.
func (b *budget) spend(node *yaml.Node, depth int) error {
	switch b.bytes, b.values = b.bytes-len(node.Value), b.values-1; {
	case b.values < 0:
		return fmt.Errorf("line %d: with any aliases written out, the file is over the limit of %d values", node.Line, maxValues)
	case b.bytes < 0:
		return fmt.Errorf("line %d: with its aliases written out, the file is %w", node.Line, errTooLarge)
	case depth > maxDepth:
		return fmt.Errorf("line %d: nested deeper than the limit of %d levels", node.Line, maxDepth)
	case node.Kind == yaml.AliasNode:
		return b.spend(node.Alias, depth+1)
	case node.Kind == yaml.SequenceNode && len(node.Content) > maxItems:
		return fmt.Errorf("line %d: a list of %d items, over the limit of %d", node.Line, len(node.Content), maxItems)
	case node.Kind == yaml.MappingNode:
		if err := checkKeys(node); err != nil {
			return err
		}
	case node.ShortTag() == "!!timestamp":
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		if err := b.spend(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys makes every key text, as JSON needs. It stops at the first
// duplicate, where the library would describe every pair of them.
func checkKeys(mapping *yaml.Node) error {
	if n := len(mapping.Content) / 2; n > maxKeys {
		return fmt.Errorf("line %d: an object of %d fields, over the limit of %d", mapping.Line, n, maxKeys)
	}
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if key.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: a key must be plain text; is this a template that has not been rendered?", key.Line)
		}
		if first, seen := lines[key.Value]; seen {
			return fmt.Errorf("line %d: the key %q is already on line %d", key.Line, key.Value, first)
		}
		if lines[key.Value] = key.Line; key.ShortTag() != "!!merge" {
			key.Tag = "!!str"
		}
	}
	return nil
}
