package synthetic

import (
	"fmt"
	"math"
)

// readInputs leaves in v the mean of everything that the work-item reads.
func (g *generator) readInputs() {
	g.line("real v = (i & 1023) * 0x1p-10f;")
	terms := 1
	patterns := []func(name string) int{
		g.readOwn, g.readOwn, g.readOwn, g.readOwn, g.readBytes, g.readHalves, g.readRecord, g.readImage,
		g.readStencil, g.readStencil, g.readRun, g.readRun, g.readPlanes, g.readGather, g.readSegment,
		g.readTable, g.readChain, g.readSearch,
	}
	if g.grouped {
		patterns = append(patterns, g.readTile, g.readTile, g.readTile, g.readTableInTiles, g.readTableInTiles)
	}
	for k := range pick(g, 0, 1, 1, 1, 2, 2, 3, 4) {
		read := pick(g, patterns...)
		terms += read(fmt.Sprintf("in%d", k))
	}
	g.line("v *= 1.0f / %d;", terms)
	g.steps += float64(terms)
}

// Each of the read methods adds numbers from a new input to v, and returns how many.

func (g *generator) input(name, count string, perItem int) {
	g.param("__global const real *", name, "uniform("+count+")")
	g.bytes += float64(perItem) * g.realBytes()
}

func (g *generator) readOwn(name string) int {
	g.input(name, "n", 1)
	g.line("v += %s[i];", name)
	return 1
}

func (g *generator) readBytes(name string) int {
	g.param("__global const uchar *", name, "uniform(n, 0, 256)")
	g.bytes++
	g.line("v += %s[i] * 0x1p-8f;", name)
	return 1
}

func (g *generator) readStencil(name string) int {
	side := pick(g, 2, 3, 3, 5, 7)
	g.input(name, fmt.Sprintf("n + %d", side*g.width), 1)
	if g.chance(0.5) {
		for k := range side {
			g.line("v += %s[i + %d] + %[1]s[i + %[3]d];", name, k, k*g.width+1)
		}
		return 2 * side
	}
	g.scalar(name+"_side", side)
	g.line("for (int r = 0; r < %s_side; r++)", name)
	g.line("\tfor (int c = 0; c < %s_side; c++) v += %[1]s[i + r * %d + c];", name, g.width)
	return side * side
}

// readRun gives each work-item a contiguous run.
func (g *generator) readRun(name string) int {
	length := g.spread(2, 256)
	g.input(name, fmt.Sprintf("%d * n", length), length)
	g.scalar(name+"_length", length)
	g.line("for (int k = 0; k < %s_length; k++) v += %[1]s[i * %[1]s_length + k];", name)
	return length
}

// readPlanes takes one element from each of several arrays stored one after another.
func (g *generator) readPlanes(name string) int {
	planes := g.spread(2, 24)
	g.input(name, fmt.Sprintf("%d * n", planes), planes)
	g.scalar(name+"_planes", planes)
	g.param("int ", name+"_pitch", "n")
	g.line("for (int k = 0; k < %s_planes; k++) v += %[1]s[k * %[1]s_pitch + i];", name)
	return planes
}

func (g *generator) readGather(name string) int {
	links := g.spread(1, 24)
	g.input(name, "n", 1)
	g.param("__global const int *", name+"_links", fmt.Sprintf("csr_columns(n, %d, %d)", links, g.spread(16, 1<<22)))
	g.bytes += 4 * float64(links)
	g.scalar(name+"_count", links)
	g.line("for (int k = 0; k < %s_count; k++) v += %[1]s[%[1]s_links[i * %[1]s_count + k]];", name)
	return links
}

// readSegment walks a row of a sparse matrix, whose ends come from the data.
func (g *generator) readSegment(name string) int {
	mean := g.spread(3, 32)
	g.input(name, "n", 1)
	g.param("__global const int *", name+"_starts", fmt.Sprintf("csr_offsets(n, %d)", mean))
	g.param("__global const int *", name+"_links", fmt.Sprintf("csr_columns(n, %d, %d)", mean, g.spread(16, 1<<22)))
	g.bytes += 4 * float64(mean+1)
	g.steps += float64(mean)
	g.line("real %s_sum = 0.0f;", name)
	g.line("for (int k = %s_starts[i], end = %[1]s_starts[i + 1]; k < end; k++) %[1]s_sum += %[1]s[%[1]s_links[k]];", name)
	g.line("v += %s_sum / (float)max(%[1]s_starts[i + 1] - %[1]s_starts[i], 1);", name)
	return 1
}

// readTable has all work-items read the same table.
func (g *generator) readTable(name string) int {
	length := g.spread(4, 2048)
	g.param(pick(g, "__global const real *", "__constant real *"), name, fmt.Sprintf("uniform(%d)", min(length, 512)))
	g.scalar(name+"_length", length)
	g.line("for (int k = 0; k < %s_length; k++) v += %[1]s[k & 511];", name)
	return length
}

func (g *generator) readHalves(name string) int {
	length := pick(g, 1, 1, 2, 4, 16)
	g.param("__global const half *", name, fmt.Sprintf("uniform(%d * n)", length))
	g.bytes += 2 * float64(length)
	g.line("for (int k = 0; k < %d; k++) v += vload_half(i * %[1]d + k, %s);", length, name)
	return length
}

// readRecord takes some fields from an array of structs, in place or from a copy.
func (g *generator) readRecord(name string) int {
	used := 1 + g.IntN(g.record(name, "__global const ", "uniform(n)"))
	from := name + "[i]"
	if g.chance(0.5) {
		from = name + "_own"
		g.line("%s_record %s = %[1]s[i];", name, from)
	}
	for k := range used {
		g.line("v += %s.field%d;", from, k)
	}
	return used
}

// readImage samples around the work-item's own pixel.
func (g *generator) readImage(name string) int {
	pixel := g.image("__read_only", name, pick(g, floatImage, rgba8Image, rgbaFloatImage))
	taps := pick(g, 1, 1, 3, 9)
	filter := pick(g, "CLK_FILTER_NEAREST", "CLK_FILTER_LINEAR")
	g.declare("__constant sampler_t %s_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | %s;", name, filter)
	g.line("for (int k = 0; k < %d; k++)", taps)
	g.line("\tv += read_imagef(%s, %[1]s_sampler, convert_float2(%s + (int2)(k %% 3, k / 3)) + 0.25f).x;", name, pixel)
	g.steps += 40 * float64(taps)
	return taps
}

// readChain follows links from each element to the next, so that every load waits for the last.
func (g *generator) readChain(name string) int {
	nodes := g.spread(64, 1<<15)
	hops := g.spread(2, 48)
	g.param("__global const int *", name, fmt.Sprintf("permutation(%d)", nodes))
	g.scalar(name+"_hops", hops)
	g.line("int %s_at = seed %% %du;", name, nodes)
	g.line("for (int k = 0; k < %s_hops; k++) %[1]s_at = %[1]s[%[1]s_at];", name)
	g.line("v += %s_at * (1.0f / %d);", name, nodes)
	g.steps += 8 * float64(hops)
	return 1
}

// readSearch bisects a table of ascending keys.
func (g *generator) readSearch(name string) int {
	keys := g.spread(16, 1<<15)
	g.param("__global const uint *", name, fmt.Sprintf("csr_offsets(%d, 8)", keys))
	g.scalar(name+"_keys", keys)
	g.line("int %s_low = 0;", name)
	g.line("for (int high = %s_keys; %[1]s_low < high;) {", name)
	g.line("\tint middle = (%s_low + high) / 2;", name)
	g.line("\tif (%s[middle] < seed %% %du) %[1]s_low = middle + 1; else high = middle;", name, 8*keys)
	g.line("}")
	g.line("v += (float)%s_low / %[1]s_keys;", name)
	g.steps += 10 * math.Log2(float64(keys))
	return 1
}

// readTile has a group copy its stretch and a halo to local memory, and filter it from there.
func (g *generator) readTile(name string) int {
	taps := g.spread(3, 48)
	g.input(name, fmt.Sprintf("n + %d", taps), 1)
	g.line("__local real %s_tile[%d];", name, groupSize+taps)
	g.line("%s_tile[lid] = %[1]s[i];", name)
	g.line("if (lid >= %d) %s_tile[lid + %d] = %[2]s[i + %[3]d];", groupSize-taps, name, taps)
	g.line("%s", barrier)
	g.line("for (int k = 0; k < %d; k++) v += %s_tile[lid + k];", taps, name)
	return taps
}

// readTableInTiles passes a table through local memory, a tile at a time, as n-body codes do.
func (g *generator) readTableInTiles(name string) int {
	tiles := g.spread(1, 32)
	g.param("__global const real *", name, fmt.Sprintf("uniform(%d)", tiles*groupSize))
	g.scalar(name+"_tiles", tiles)
	g.line("__local real %s_tile[%d];", name, groupSize)
	g.line("for (int t = 0; t < %s_tiles; t++) {", name)
	g.line("\t%s_tile[lid] = %[1]s[t * %d + lid];", name, groupSize)
	g.line("\t%s", barrier)
	g.line("\tfor (int k = 0; k < %d; k++) v += fabs(%s_tile[k] - (i & 63) * 0x1p-6f);", groupSize, name)
	g.line("\t%s", barrier)
	g.line("}")
	return tiles * groupSize
}
