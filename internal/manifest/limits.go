package manifest

// Limits on input. Each is far above real use; docs/input.md states them.
const (
	// MaxFileSize bounds one file, or standard input, in bytes.
	MaxFileSize = 256 << 20
	// MaxDepth bounds how deeply lists and mappings nest.
	MaxDepth = 200
	// MaxAliasNodes bounds the values that aliases add to one document.
	MaxAliasNodes = 100_000
)
