package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"encoding/json"
	"errors"
	"runtime/cgo"
	"unsafe"

	"github.com/hpart/hpart/compiler"
	"github.com/hpart/hpart/compiler/artifact"
	hpart "github.com/hpart/hpart/runtime"
)

//export hpartCompile
func hpartCompile(thread *C.thread_state, name, source, options *C.char, out **C.hpart_program) C.hpart_status {
	return serve(thread, func() error {
		if source == nil || out == nil {
			return errors.New("the source or the place for the program is NULL")
		}
		parsed, err := compiler.ParseOptions(C.GoString(options))
		if err != nil {
			return err
		}
		result, err := compiler.CompileSource(cmp.Or(C.GoString(name), "source.cl"), []byte(C.GoString(source)), parsed)
		if err != nil {
			return err
		}
		description, err := describe(result)
		if err != nil {
			return err
		}
		p := &program{Program: hpart.NewProgram(result.Program), kernels: map[string]*hpart.Kernel{}}
		*out = build(func(b *block) *C.hpart_program {
			c := &place[C.hpart_program](b, 1)[0]
			c.size, p.description = C.sizeof_hpart_program, b.text(string(description))
			return c
		})
		(*out).state = C.uintptr_t(cgo.NewHandle(p))
		return nil
	})
}

//export hpartDescribe
func hpartDescribe(thread *C.thread_state, c *C.hpart_program, out **C.char) C.hpart_status {
	return serveCompiled(thread, c, func(p *program) { *out = p.description })
}

//export hpartRelease
func hpartRelease(thread *C.thread_state, c *C.hpart_program) C.hpart_status {
	return serveCompiled(thread, c, func(p *program) {
		for ctx := range openContexts.Range {
			ctx.(*context).Unload(p.Program)
		}
		cgo.Handle(c.state).Delete()
		C.free(unsafe.Pointer(c))
	})
}

func serveCompiled(thread *C.thread_state, c *C.hpart_program, body func(*program)) C.hpart_status {
	return serve(thread, func() error {
		p, err := programOf(c)
		if err != nil {
			return err
		}
		if p.description == nil {
			return errors.New("the program did not come from hpart_compile")
		}
		body(p)
		return nil
	})
}

// describe returns the JSON that hpart.h documents. It is spelled out here so that
// the artifact's format stays free to change.
func describe(result *compiler.Result) ([]byte, error) {
	kernels, warnings := []object{}, ""
	for _, k := range result.Program.Kernels {
		params := []object{}
		for _, p := range k.Params {
			params = append(params, object{"name": p.Name, "kind": p.Kind, "read_only": p.ReadOnly, "type": describeType(p.Type)})
		}
		kernels = append(kernels, object{"name": k.Name, "params": params})
	}
	if len(result.Warnings) > 0 {
		warnings = result.Warnings.Error()
	}
	return json.Marshal(object{"warnings": warnings, "kernels": kernels})
}

type object = map[string]any

func describeType(t *artifact.Type) object {
	described := object{"kind": t.Kind, "name": t.Name, "size": t.Size}
	switch t.Kind {
	case artifact.Vector, artifact.Array:
		described["element"], described["length"] = describeType(t.Elem), t.Len
	case artifact.Struct, artifact.Union:
		members := []object{}
		for _, f := range t.Fields {
			members = append(members, object{"name": f.Name, "offset": f.Offset, "type": describeType(f.Type)})
		}
		described["members"] = members
	}
	return described
}
