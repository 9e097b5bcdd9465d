package yamledit

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/truce-gitops/truce/internal/manifest"
)

// span is a node and the offsets of its text:
//
//	key: &anchor !tag value, next
//	^entry            ^body^end,comma
//	    ^indicator
//	     ^start
type span struct {
	*yaml.Node
	parent *span
	// children are the values of a mapping or the items of a list.
	children []*span
	// key is nil unless parent is a mapping.
	key *span

	// floor is the end of the token before entry. Comments lie between the two.
	floor int
	// entry is the offset of the key, the dash, or the item of a flow list.
	entry int
	// indicator follows the colon or dash. It is 0 where there is none.
	indicator        int
	start, body, end int
	// comma is the offset of the comma after the node, or 0.
	comma int
}

func (s *span) isCollection() bool { return s.Kind == yaml.MappingNode || s.Kind == yaml.SequenceNode }

func (s *span) isFlow() bool { return s.isCollection() && s.Style&yaml.FlowStyle != 0 }

// inFlow reports whether the node is written between brackets or braces.
func (s *span) inFlow() bool { return s.parent != nil && s.parent.isFlow() }

// child returns the node that is written out under a key or index, or nil.
func (s *span) child(step any) *span {
	if !s.isCollection() {
		return nil
	}
	label, _ := manifest.Child(s.Node, step)
	for _, child := range s.children {
		if child.Node == label || child.key != nil && child.key.Node == label {
			return child
		}
	}
	return nil
}

// overrides reports whether the node hides a value that a merge key brings in.
func (s *span) overrides() bool {
	if s.key == nil {
		return false
	}
	others := &yaml.Node{Kind: yaml.MappingNode, Content: s.parent.Content[:slices.Index(s.parent.Content, s.key.Node)]}
	hidden, _ := manifest.Child(others, s.key.Value)
	return hidden != nil
}

// neighbour returns the sibling at the given distance, or nil.
func (s *span) neighbour(distance int) *span {
	siblings := s.parent.children
	if i := slices.Index(siblings, s) + distance; 0 <= i && i < len(siblings) {
		return siblings[i]
	}
	return nil
}

// find returns the first node at or below s for which match is true, or nil.
func (s *span) find(match func(*span) bool) *span {
	if match(s) {
		return s
	}
	for _, child := range s.children {
		if found := child.find(match); found != nil {
			return found
		}
	}
	return nil
}
