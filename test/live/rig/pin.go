package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// Pins returns the module that each tool is built from, by tool, and under
// "helm-2.9" the library that StartHelm calls.
func Pins() (map[string]module.Version, error) {
	tools, err := os.ReadDir(toolModule(""))
	if err != nil {
		return nil, err
	}
	pins := map[string]module.Version{}
	for _, tool := range tools {
		if pins[tool.Name()], err = pin(toolModule(tool.Name()), ""); err != nil {
			return nil, err
		}
	}
	pins["helm-2.9"], err = pin(Checkout("test/live"), "helm.sh/helm/v4")
	return pins, err
}

// pin finds the requirement that provides a package, by default the tool of
// the module in dir.
func pin(dir, pkg string) (module.Version, error) {
	path := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(path)
	if err != nil {
		return module.Version{}, err
	}
	file, err := modfile.Parse(path, data, nil)
	if err != nil {
		return module.Version{}, err
	}
	if pkg == "" && len(file.Tool) > 0 {
		pkg = file.Tool[0].Path
	}
	for _, required := range file.Require {
		if strings.HasPrefix(pkg+"/", required.Mod.Path+"/") {
			return required.Mod, nil
		}
	}
	return module.Version{}, fmt.Errorf("%s: no requirement provides %q", path, pkg)
}
