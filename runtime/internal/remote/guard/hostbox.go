package guard

import (
	"cmp"
	"unsafe"

	"github.com/hpart/hpart/internal/icd"
	"github.com/hpart/hpart/runtime/internal/address"
)

// A hostBox is the host's side of a transfer: rows of bytes in the caller's memory.
type hostBox struct {
	start                uintptr
	size                 [3]uintptr // bytes, rows and slices
	rowPitch, slicePitch uintptr
}

func (b *hostBox) bytes() int { return int(b.size[0] * b.size[1] * b.size[2]) }

func (b *hostBox) end() uintptr {
	return b.start + (b.size[2]-1)*b.slicePitch + (b.size[1]-1)*b.rowPitch + b.size[0]
}

func (b *hostBox) overlaps(other *hostBox) bool {
	return b.start < other.end() && other.start < b.end()
}

func (b *hostBox) eachRow(do func(row []byte)) {
	for z := range b.size[2] {
		for y := range b.size[1] {
			do(unsafe.Slice((*byte)(address.Pointer(b.start+z*b.slicePitch+y*b.rowPitch)), b.size[0]))
		}
	}
}

// pack copies the box's rows to packed, end to end.
func (b *hostBox) pack(packed []byte) {
	b.eachRow(func(row []byte) { packed = packed[copy(packed, row):] })
}

// unpack is the reverse of pack.
func (b *hostBox) unpack(packed []byte) {
	b.eachRow(func(row []byte) { packed = packed[copy(row, packed):] })
}

// The places of the arguments of the functions that transfer, counted from the first, from 0.
const (
	memArg        = 1
	blockingArg   = 2
	hostOriginArg = 4 // of a rectangle
	regionArg     = 5 // of a rectangle
	extentArg     = 4 // of an image
)

// These are counted from the last, from 1.
const (
	eventArgFromEnd      = 1
	hostArgFromEnd       = 4
	sizeArgFromEnd       = 5 // of a plain transfer
	slicePitchArgFromEnd = 5 // of any other
	rowPitchArgFromEnd   = 6
)

var zeroOrigin = address.Stable[uintptr](3)

// takeHostBox returns the host's side of a transfer, and changes the transfer's arguments
// to say that this side is packed.
func takeHostBox(kind callKind, args []uintptr) hostBox {
	end := len(args)
	box := hostBox{start: args[end-hostArgFromEnd]}
	var origin [3]uintptr
	switch kind {
	case readsRows, writesRows:
		origin = load[[3]uintptr](args[hostOriginArg])
		box.size = load[[3]uintptr](args[regionArg])
		args[hostOriginArg] = address.Of(zeroOrigin)
	case readsPixels, writesPixels:
		box.size = load[[3]uintptr](args[extentArg])
		box.size[0] *= pixelSize(args[memArg])
	default:
		box.size = [3]uintptr{args[end-sizeArgFromEnd], 1, 1}
		return box
	}
	box.rowPitch = cmp.Or(args[end-rowPitchArgFromEnd], box.size[0])
	box.slicePitch = cmp.Or(args[end-slicePitchArgFromEnd], box.rowPitch*box.size[1])
	box.start += origin[0] + origin[1]*box.rowPitch + origin[2]*box.slicePitch
	args[end-rowPitchArgFromEnd] = 0
	args[end-slicePitchArgFromEnd] = 0
	return box
}

// pixelSize asks no node.
func pixelSize(image uintptr) uintptr {
	const elementSize = 0x1111
	size := address.Stable[uintptr](1)
	icd.Call(api.getImageInfo, image, elementSize, unsafe.Sizeof(size[0]), address.Of(size), 0)
	return size[0]
}
