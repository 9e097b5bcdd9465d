package lua

import (
	"sync"

	glua "github.com/yuin/gopher-lua"
)

// newState opens the libraries in Argo CD's order. Opening "package" a second
// time forgets what was loaded, so even with open libraries require("os")
// gives only the clock, and require("string") fails.
func newState(openLibs, trusted bool) *glua.LState {
	state := glua.NewState(glua.Options{SkipOpenLibs: !openLibs})
	for _, library := range []struct {
		name string
		open glua.LGFunction
	}{
		{glua.LoadLibName, glua.OpenPackage},
		{glua.BaseLibName, glua.OpenBase},
		{glua.TabLibName, glua.OpenTable},
	} {
		state.Push(state.NewFunction(library.open))
		state.Push(glua.LString(library.name))
		state.Call(1, 0)
	}
	state.PreloadModule(glua.OsLibName, func(state *glua.LState) int {
		state.Push(state.SetFuncs(state.NewTable(), clockFunctions()))
		return 1
	})
	if !trusted {
		confine(state)
	}
	return state
}

// clockFunctions are what require("os") gives: gopher-lua's time and date.
var clockFunctions = sync.OnceValue(func() map[string]glua.LGFunction {
	donor := glua.NewState()
	defer donor.Close()
	function := func(name string) glua.LGFunction {
		return donor.GetField(donor.GetGlobal(glua.OsLibName), name).(*glua.LFunction).GFunction
	}
	return map[string]glua.LGFunction{"time": numbersOnly(function("time")), "date": function("date")}
})

// numbersOnly makes time ignore fields such as year = "2026", as the older
// copy of it in Argo CD does.
func numbersOnly(osTime glua.LGFunction) glua.LGFunction {
	return func(state *glua.LState) int {
		if state.GetTop() > 0 {
			numbers := state.NewTable()
			state.CheckTable(1).ForEach(func(key, value glua.LValue) {
				if value.Type() == glua.LTNumber {
					numbers.RawSet(key, value)
				}
			})
			state.Replace(1, numbers)
		}
		return osTime(state)
	}
}

// hostFunctions reach files, programs or the environment, by library.
var hostFunctions = map[string][]string{
	"_G":           {"dofile", "loadfile"},
	glua.IoLibName: {"input", "lines", "open", "output", "popen", "read", "tmpfile"},
	glua.OsLibName: {"execute", "exit", "getenv", "remove", "rename", "setenv", "tmpname"},
}

// confine makes everything that leaves the interpreter raise instead.
func confine(state *glua.LState) {
	refuse := func(what string) *glua.LFunction {
		return state.NewFunction(func(state *glua.LState) int {
			state.RaiseError("%s is refused: a script cannot reach files or programs without --open-libs", what)
			return 0
		})
	}
	for name, functions := range hostFunctions {
		if library, open := state.GetGlobal(name).(*glua.LTable); open {
			for _, function := range functions {
				library.RawSetString(function, refuse(function))
			}
		}
	}
	// The first loader of require serves preloaded modules, the second files.
	loaders := state.GetField(state.GetGlobal(glua.LoadLibName), "loaders").(*glua.LTable)
	loaders.RawSetInt(2, refuse("require of a file"))
}
