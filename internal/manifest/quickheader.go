package manifest

import "strings"

// headerQuickly returns the Header of a document that is one object of a kind
// that wanted accepts, and the offset at which it starts. It checks the syntax
// of all the text and builds nothing else. For any other document, and at
// anything unusual, it returns nil and leaves the decision to a whole parse.
func headerQuickly(text string, wanted func(apiVersion, kind string) bool) (header *Header, start int) {
	p := newQuickParser(text)
	p.skimming, start = true, p.at
	var found Header
	hasMetadata := false
	for indent := p.indent; p.indent == indent && indent >= 0; {
		switch key, ok := p.key(false); {
		case !ok:
			return nil, 0
		case key == "apiVersion":
			found.APIVersion = p.textValue(found.APIVersion)
		case key == "kind":
			found.Kind = p.textValue(found.Kind)
		case key == "metadata" && hasMetadata:
			return nil, 0
		case key == "metadata":
			hasMetadata = true
			p.metadata(&found, indent)
			continue
		default:
			p.fieldValue(indent)
			continue
		}
		if found.APIVersion != "" && found.Kind != "" && (!isOrdinaryKind(found.Kind) || !wanted(found.APIVersion, found.Kind)) {
			return nil, 0
		}
	}
	if p.gaveUp || p.indent >= 0 || found.APIVersion == "" || found.Kind == "" || !isPlainText(text) {
		return nil, 0
	}
	return found.detached(), start
}

// metadata reads the block mapping after the key "metadata" into header.
func (p *quickParser) metadata(header *Header, parent int) {
	if p.endLine(); p.indent <= parent {
		p.giveUp()
		return
	}
	indent := p.indent
	p.enter()
	for p.indent == indent {
		switch key, ok := p.key(false); {
		case !ok:
			p.giveUp()
		case key == "name":
			header.Name = p.textValue(header.Name)
		case key == "generateName":
			header.GenerateName = p.textValue(header.GenerateName)
		case key == "namespace":
			header.Namespace = p.textValue(header.Namespace)
		case key == "labels":
			header.Labels = p.keptValue(indent)
		case key == "annotations":
			header.Annotations = p.keptValue(indent)
		default:
			p.fieldValue(indent)
		}
	}
	p.closeBlock(indent)
}

// textValue reads a field's value, which must be a string that is not empty,
// on the key's line. It gives up if the field already had a value.
func (p *quickParser) textValue(before string) string {
	p.skipSpaces()
	text, quoted, ok := p.scalar(false)
	if ok && !quoted && !isText(text) {
		_, ok = resolve(text).(string)
	}
	if p.endLine(); !ok || text == "" || before != "" {
		p.giveUp()
	}
	return text
}

// keptValue is keptEntries of a field's value, which it builds only if the
// text mentions a domain that is kept.
func (p *quickParser) keptValue(indent int) map[string]any {
	builder := *p
	p.fieldValue(indent)
	for _, domain := range keptDomains {
		if !p.gaveUp && strings.Contains(p.text[builder.at:p.at], domain) {
			builder.skimming = false
			value := builder.fieldValue(indent)
			if builder.gaveUp {
				p.giveUp() // Skimming accepts folded text that building does not.
			}
			return keptEntries(value)
		}
	}
	return nil
}
