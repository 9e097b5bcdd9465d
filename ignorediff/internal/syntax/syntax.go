// Package syntax holds the punctuation of a version 1 stamp. Three readers are
// built from it: the Go one, the jq rules and the guard's CEL. Users store
// stamps and install readers once, so none of it ever changes.
//
//	v1
//	SHAPE [KEY] [MATCH...]    one MATCH for each list on the shape's path
//	end
//
// A MATCH is "*", or conditions joined by "&". A condition is
// "trait=value,value" or "trait=~pattern".
package syntax

// The fixed words and separators.
const (
	First   = "v1"
	Last    = "end"
	Word    = " "
	Any     = "*"
	And     = "&"
	Is      = "="
	Or      = ","
	Pattern = "~"
)

// Escape is a code that stands for text which would otherwise be punctuation.
type Escape struct{ Code, Text string }

// Empty stands for the empty string, which would vanish between separators.
const Empty = "%_"

// Escapes are undone one after the other, in this order.
//
// "$" has none on purpose. Flux expands ${VAR} all over an object, so a name
// must be expanded in the stamp just as it is in the field that it names.
var Escapes = []Escape{
	{Empty, ""},
	{"%0A", "\n"},
	{"%20", Word},
	{"%26", And},
	{"%2C", Or},
	{"%7E", Pattern},
	{"%25", "%"},
}
