/* Reads and writes of images. Channels travel as the bits of floats, or as integers
   if the format holds integers. Coordinates that an image lacks are zero. */
#define SHARED static __attribute__((noinline, unused))

/* Where the build knows the formats, and the kernel has few accesses, each is inlined. Only
   the code for its format is left of it then, and only the work on the channels that matter. */
#if defined(FORMATS) && FEW_IMAGE_ACCESSES
#define FIXED 1
#define BY_FORMAT INLINE
#define UNROLLED_IF_FIXED UNROLLED
INLINE image image_of(const launch *launch, int param)
{
    static const u32 formats[][3] = {FORMATS};
    image im = *(const image *)launch->args[param].pointer;
    im.order = formats[param][0], im.type = formats[param][1], im.pixel_size = formats[param][2];
    return im;
}
#else
#define FIXED 0
#define BY_FORMAT SHARED
#define UNROLLED_IF_FIXED
INLINE image image_of(const launch *launch, int param) { return *(const image *)launch->args[param].pointer; }
#endif
/* What a function that is not inlined gets, so that the original's format stays a constant. */
#define COPY_OF(im) ((const image[]){*im})

enum {
    ORDER_R = 0x10b0, ORDER_A, ORDER_RG, ORDER_RA, ORDER_RGB, ORDER_RGBA, ORDER_BGRA, ORDER_ARGB, ORDER_INTENSITY, ORDER_LUMINANCE,
    ORDER_SRGBA = 0x10c1, ORDER_SBGRA, ORDER_ABGR
};
enum {
    SNORM_8 = 0x10d0, SNORM_16, UNORM_8, UNORM_16, UNORM_565, UNORM_555, UNORM_101010,
    SIGNED_8, SIGNED_16, SIGNED_32, UNSIGNED_8, UNSIGNED_16, UNSIGNED_32, FLOAT_16, FLOAT_32
};
enum { NORMALIZED = 1, ADDRESS_NONE = 0, ADDRESS_EDGE = 2, ADDRESS_CLAMP = 4, ADDRESS_REPEAT = 6, ADDRESS_MIRROR = 8, ADDRESS_MODE = 14, LINEAR = 0x20 };

/* A channel is width bits of a pixel, from bit position on. Its component is 0 for red up to 3 for alpha. */
typedef struct { u32 component, position, width; } channel;

/* components has a hexadecimal digit for each channel, from the lowest on: its component plus one. */
INLINE u32 components(const image *im)
{
    switch (im->order) {
    case ORDER_A: return 0x4;
    case ORDER_RG: return 0x21;
    case ORDER_RA: return 0x41;
    case ORDER_RGB: return 0x123;
    case ORDER_RGBA: case ORDER_SRGBA: return 0x4321;
    case ORDER_BGRA: case ORDER_SBGRA: return 0x4123;
    case ORDER_ARGB: return 0x3214;
    case ORDER_ABGR: return 0x1234;
    default: return 0x1;
    }
}

/* next_channel returns the channel that follows last, given what is left of the components. */
INLINE channel next_channel(const image *im, channel last, u32 left)
{
    static const u8 widths[] = {8, 16, 8, 16, 5, 5, 10, 8, 16, 32, 8, 16, 32, 16, 32, 0};
    u32 component = (left & 15) - 1;
    return (channel){component, last.position + last.width, widths[(im->type - SNORM_8) & 15] + (u32)(im->type == UNORM_565 && component == 1)};
}
#define EACH_CHANNEL(c, im, ...) \
    channel c = {0}; \
    UNROLLED_IF_FIXED for (int k_ = 0; k_ < 4; k_++) \
        if (components(im) >> 4 * k_) { \
            c = next_channel(im, c, components(im) >> 4 * k_); \
            __VA_ARGS__; \
        }

INLINE int is_srgb(const image *im, channel c) { return (im->order == ORDER_SRGBA || im->order == ORDER_SBGRA) && c.component < 3; }
INLINE u32 greatest(u32 width) { return ~0u >> (32 - width); }

COLD vf32 from_srgb(vf32 x)
{
    for (int l = 0; l < LANES; l++)
        x[l] = x[l] <= 0.04045f ? x[l] / 12.92f : __builtin_powf((x[l] + 0.055f) / 1.055f, 2.4f);
    return x;
}

COLD vf32 to_srgb(vf32 x)
{
    for (int l = 0; l < LANES; l++)
        x[l] = x[l] > 0.0031308f ? 1.055f * __builtin_powf(x[l], 1 / 2.4f) - 0.055f : x[l] * 12.92f;
    return x;
}

INLINE vu32 from_float_16(vu32 h)
{
    vu32 size = h & 0x7fff;
    vu32 normal = (size << 13) + vselect_u32(vlt_s32(size, vsplat_u32(0x7c00)), vsplat_u32(112 << 23), vsplat_u32(224 << 23));
    return vselect_u32(vlt_s32(size, vsplat_u32(0x400)), (vu32)(vf32_from_s32(size) * 0x1p-24f), normal) | (h & 0x8000) << 16;
}

INLINE vu32 to_float_16(vu32 x)
{
    vu32 size = x & 0x7fffffff;
    vu32 normal = vmin_u32((size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13, vsplat_u32(0x7c00));
    vu32 h = vselect_u32(vlt_s32(size, vsplat_u32(113 << 23)), (vu32)((vf32)size + 0.5f) - u32_bits(0.5f), normal);
    return vselect_u32(vlt_s32(vsplat_u32(0x7f800000), size), vsplat_u32(0x7e00), h) | (x >> 16 & 0x8000);
}

/* from_unorm_8 divides by 255, with the same rounding, but without the divider if it can. */
INLINE vi32 from_unorm_8(vu32 byte)
{
    vf32 x = vf32_from_s32(byte);
    return (vi32)(FUSED ? vfma_f32(x, vsplat_f32(0x1.010102p-8f), x * -0x1.fdfdfep-33f) : x / 255.0f);
}

/* to_unorm scales x, rounds it and saturates. NaN gives 0. */
INLINE vu32 to_unorm(vf32 x, f32 top) { return (vu32)(vmin_f32(vmax_f32(x * top, vsplat_f32(0)), vsplat_f32(top)) + 0x1p23f) & 0xffff; }

INLINE vu32 decode(const image *im, channel c, vu32 word)
{
    vu32 top = word << (32 - c.width - c.position % 32);
    vu32 bits = top >> (32 - c.width), number = (vu32)((vi32)top >> (32 - c.width));
    if (im->type <= SNORM_16)
        return (vu32)vmax_f32(vf32_from_s32(number) / (f32)greatest(c.width - 1), vsplat_f32(-1));
    if (im->type <= UNORM_101010) {
        vf32 x = c.width == 8 ? (vf32)from_unorm_8(bits) : vf32_from_s32(bits) / (f32)greatest(c.width);
        return (vu32)(is_srgb(im, c) ? from_srgb(x) : x);
    }
    return im->type <= SIGNED_32 ? number : im->type == FLOAT_16 ? from_float_16(bits) : bits;
}

/* encode may set bits above the channel's. */
INLINE vu32 encode(const image *im, channel c, vu32 bits)
{
    vf32 x = (vf32)bits;
    u32 most = greatest(c.width - 1);
    if (im->type <= SNORM_16) {
        x = vselect_f32(veq_f32(x, x), x * (f32)most, vsplat_f32(0));
        return (vu32)(vmin_f32(vmax_f32(x, vsplat_f32(-1 - (f32)most)), vsplat_f32((f32)most)) + 0x1.8p23f);
    }
    if (im->type <= UNORM_101010)
        return to_unorm(is_srgb(im, c) ? to_srgb(x) : x, (f32)greatest(c.width));
    if (im->type <= SIGNED_32)
        return vmin_s32(vmax_s32(bits, vsplat_u32(~most)), vsplat_u32(most));
    return im->type == FLOAT_16 ? to_float_16(bits) : vmin_u32(bits, vsplat_u32(greatest(c.width)));
}

INLINE mask in_image(const image *im, vi32 x, vi32 y, vi32 z)
{
    return vlt_u32((vu32)x, vsplat_u32((u32)im->width)) & vlt_u32((vu32)y, vsplat_u32((u32)im->height)) & vlt_u32((vu32)z, vsplat_u32((u32)im->depth));
}

/* is_small says whether pixel_offsets can count in 32 bits. */
INLINE int is_small(const image *im)
{
    return ((u64)im->width * (u64)im->height * (u64)im->depth * im->pixel_size | im->size | (im->start - im->pixels)) < 1u << 31;
}

/* pixel_offsets counts from im->start, and takes from m the lanes whose pixels may not be touched. */
INLINE vu32 pixel_offsets(const image *im, vi32 x, vi32 y, vi32 z, mask *m)
{
    vu32 row = im->depth > 1 ? (vu32)z * (u32)im->height + (vu32)y : (vu32)y;
    vu32 offset = ((row * (u32)im->width + (vu32)x) << __builtin_ctz(im->pixel_size)) - (u32)(im->start - im->pixels);
    *m &= vlt_u32(offset, vsplat_u32(im->size >= im->pixel_size ? (u32)im->size - im->pixel_size + 1 : 0));
    return offset;
}

/* move_pixels copies between an image of any size and raw, and returns the lanes that it left out. */
COLD u32 move_pixels(const image *im, vi32 x, vi32 y, vi32 z, u32 bits, words *raw, int writes)
{
    u32 missed = 0;
    EACH_ACTIVE(l, bits) {
        u64 p = im->pixels + (((u64)z[l] * (u64)im->height + (u64)y[l]) * (u64)im->width + (u64)x[l]) * im->pixel_size;
        u32 pixel[4] = {raw->w[0][l], raw->w[1][l], raw->w[2][l], raw->w[3][l]};
        if (inside((memory){im->start, im->size}, p - im->start, im->pixel_size))
            __builtin_memcpy(writes ? (void *)p : pixel, writes ? pixel : (void *)p, im->pixel_size);
        else
            missed |= 1u << l;
        for (int k = 0; k < 4; k++)
            raw->w[k][l] = pixel[k];
    }
    return missed;
}

/* load_pixels gives zeros for the lanes that are not in m. */
INLINE words load_pixels(const image *im, vi32 x, vi32 y, vi32 z, mask m)
{
    words raw = {0};
    if (!likely(is_small(im))) {
        words moved = {0};
        move_pixels(COPY_OF(im), x, y, z, mask_bits(m), &moved, 0);
        return moved;
    }
    vu32 offset = pixel_offsets(im, x, y, z, &m);
    u64 first = im->start + u64_from_s32(offset[0]);
    switch (im->pixel_size) {
    case 1:
        raw.w[0] = steps_evenly(offset, 1, m) ? load_u8(first, m) : gather_u8(im->start, offset, m);
        break;
    case 2:
        raw.w[0] = steps_evenly(offset, 2, m) ? load_u16(first, m) : gather_u16(im->start, offset, m);
        break;
    case 4:
        raw.w[0] = steps_evenly(offset, 4, m) ? load_u32(first, m) : gather_u32(im->start, offset, m);
        break;
    case 8:
        raw.w[0] = gather_u32(im->start, offset, m);
        raw.w[1] = gather_u32(im->start + 4, offset, m);
        break;
    default:
        raw = gather_quads(im->start, offset, m);
    }
    UNROLLED for (int k = 0; k < 4; k++) raw.w[k] = vselect_u32(m, raw.w[k], vsplat_u32(0));
    return raw;
}

/* store_pixels returns whether it left out a pixel of the image, for which the device holds no memory.
   It drops a lane that is outside the image without a word, as drivers do: programs rely on that. */
INLINE int store_pixels(const image *im, vi32 x, vi32 y, vi32 z, words raw, mask m)
{
    m &= in_image(im, x, y, z);
    u32 wanted = mask_bits(m);
    if (!likely(is_small(im))) {
        words moved = raw;
        return move_pixels(COPY_OF(im), x, y, z, mask_bits(m), &moved, 1);
    }
    vu32 offset = pixel_offsets(im, x, y, z, &m);
    u64 first = im->start + u64_from_s32(offset[0]);
    int even = steps_evenly(offset, im->pixel_size, m);
    switch (im->pixel_size) {
    case 1:
        even ? store_u8(first, raw.w[0], m) : scatter_u8(im->start, offset, raw.w[0], m);
        break;
    case 2:
        scatter_u16(im->start, offset, raw.w[0], m);
        break;
    case 4:
        even ? store_u32(first, raw.w[0], m) : scatter_u32(im->start, offset, raw.w[0], m);
        break;
    case 8:
        scatter_u64(im->start, offset, vpack_u32(raw.w[0], raw.w[1]), m);
        break;
    default:
        even && all(m) ? store_rows_quads(first, 16, raw) : scatter_quads(im->start, offset, raw, m);
    }
    return mask_bits(m) != wanted;
}

INLINE void unpack(vi32 out[4], const image *im, words raw)
{
    int is_integer = im->type >= SIGNED_8 && im->type <= UNSIGNED_32;
    int is_whole = im->type == FLOAT_32 || im->type == SIGNED_32 || im->type == UNSIGNED_32;
    if (im->order == ORDER_RGBA && is_whole) {
        UNROLLED for (int k = 0; k < 4; k++) out[k] = (vi32)raw.w[k];
        return;
    }
    if (im->order == ORDER_RGBA && (im->type == UNORM_8 || im->type == UNSIGNED_8)) {
        UNROLLED for (int k = 0; k < 4; k++) {
            vu32 byte = raw.w[0] >> 8 * k & 255;
            out[k] = is_integer ? (vi32)byte : from_unorm_8(byte);
        }
        return;
    }
    out[0] = out[1] = out[2] = (vi32){0};
    out[3] = (vi32)vsplat_u32(is_integer ? 1 : u32_bits(1));
    if (im->order == ORDER_R && (is_whole || im->type == UNORM_8 || im->type == UNSIGNED_8)) {
        out[0] = im->type == UNORM_8 ? from_unorm_8(raw.w[0]) : (vi32)raw.w[0];
        return;
    }
    vu32 stored[4] = {raw.w[0], raw.w[1], raw.w[2], raw.w[3]}; /* a copy, so that raw can stay in registers */
    EACH_CHANNEL(c, im, out[c.component] = (vi32)decode(im, c, stored[c.position / 32]))
    if (im->order == ORDER_INTENSITY || im->order == ORDER_LUMINANCE)
        out[1] = out[2] = out[0];
    if (im->order == ORDER_INTENSITY)
        out[3] = out[0];
}

INLINE words pack(const image *im, vi32 r, vi32 g, vi32 b, vi32 a)
{
    words raw = {{(vu32)r, (vu32)g, (vu32)b, (vu32)a}};
    int in_order = !FIXED && (im->order == ORDER_R || im->order == ORDER_RGBA);
    if (in_order && im->type == UNORM_8) {
        raw.w[0] = to_unorm((vf32)r, 255) | to_unorm((vf32)g, 255) << 8 | to_unorm((vf32)b, 255) << 16 | to_unorm((vf32)a, 255) << 24;
    } else if (in_order && im->type == UNSIGNED_8) {
        vu32 most = vsplat_u32(255);
        raw.w[0] = vmin_u32((vu32)r, most) | vmin_u32((vu32)g, most) << 8 | vmin_u32((vu32)b, most) << 16 | vmin_u32((vu32)a, most) << 24;
    } else if (!in_order || im->type != FLOAT_32) {
        vu32 given[4] = {(vu32)r, (vu32)g, (vu32)b, (vu32)a}, stored[4] = {0};
        EACH_CHANNEL(c, im, stored[c.position / 32] |= (encode(im, c, given[c.component]) & greatest(c.width)) << c.position % 32)
        raw = (words){{stored[0], stored[1], stored[2], stored[3]}};
    }
    return raw;
}

/* fetch gives the lanes that are not in m the border's colour, which is that of a pixel of zeros. */
BY_FORMAT void fetch(vi32 out[4], const image *im, vi32 x, vi32 y, vi32 z, mask m) { unpack(out, im, load_pixels(im, x, y, z, m)); }

/* write_image_i returns what store_pixels does. */
BY_FORMAT int write_image_i(const image *im, vi32 x, vi32 y, vi32 z, vi32 r, vi32 g, vi32 b, vi32 a, mask m)
{
    return store_pixels(im, x, y, z, pack(im, r, g, b, a), m);
}

INLINE vi32 to_edge(vi32 i, s32 size) { return (vi32)vmin_s32(vmax_s32((vu32)i, vsplat_u32(0)), vsplat_u32((u32)size - 1)); }

/* address applies a sampler to an index that is at most one size outside, if the sampler repeats. */
INLINE vi32 address(u32 sampler, vi32 i, s32 size)
{
    u32 mode = sampler & ADDRESS_MODE;
    if (mode == ADDRESS_REPEAT) {
        vu32 raised = (vu32)i + ((vu32)(i >> 31) & (u32)size);
        return (vi32)vmin_u32(raised, raised - (u32)size);
    }
    /* With no addressing mode, the filter may still reach beyond the edge, for a weight of zero. */
    return mode == ADDRESS_CLAMP || (mode == ADDRESS_NONE && !(sampler & LINEAR)) ? i : to_edge(i, size);
}

/* off_border returns the lanes of m that find a pixel at indices which address gave. A layer is always inside. */
INLINE mask off_border(const image *im, u32 sampler, vi32 x, vi32 y, vi32 z, mask m)
{
    return (sampler & ADDRESS_MODE) == ADDRESS_EDGE ? m : m & in_image(im, x, y, z);
}

/* in_pixels returns a coordinate as a number of pixels, which an int can hold. */
INLINE vf32 in_pixels(u32 sampler, vf32 s, s32 size)
{
    if ((sampler & ADDRESS_MODE) == ADDRESS_REPEAT)
        s -= vfloor_f32(s);
    if ((sampler & ADDRESS_MODE) == ADDRESS_MIRROR)
        s = vabs_f32(s - 2 * vrint_f32(0.5f * s));
    if (sampler & NORMALIZED)
        s *= (f32)size;
    return vmin_f32(vmax_f32(s, vsplat_f32(-1)), vsplat_f32(0x1p30f));
}

INLINE mask within_edges(u32 sampler, vf32 s, s32 size)
{
    vf32 place = in_pixels(sampler, s, size);
    return vle_f32(vsplat_f32(0), place) & vle_f32(place, vsplat_f32((f32)size));
}
INLINE vi32 nearest(u32 sampler, vf32 s, s32 size) { return (vi32)vs32_from_f32(vfloor_f32(in_pixels(sampler, s, size))); }

/* Whether a read is undefined, being outside the image with no addressing mode. */
INLINE int is_astray(u32 sampler, mask inside, mask m) { return (sampler & ADDRESS_MODE) == ADDRESS_NONE && any(m & vnot_bool(inside)); }

/* The reads return is_astray. The sampler applies to the first dims coordinates. The next may be an array's layer. */
INLINE int read_image_i(vi32 out[4], const image *im, u32 sampler, int dims, vi32 x, vi32 y, vi32 z, mask m)
{
    vi32 i = address(sampler, x, im->width), j = dims > 1 ? address(sampler, y, im->height) : y, k = dims > 2 ? address(sampler, z, im->depth) : z;
    fetch(out, im, i, j, k, off_border(im, sampler, i, j, k, m));
    return is_astray(sampler, in_image(im, x, y, z), m);
}

BY_FORMAT void interpolate(vi32 out[4], const image *im, u32 sampler, int dims, vf32 x, vf32 y, vf32 z, vi32 layer, mask m)
{
    vf32 given[3] = {x, y, z}, weights[3][2], sum[4] = {0};
    s32 sizes[3] = {im->width, im->height, im->depth};
    vi32 at[3][2];
    UNROLLED_IF_FIXED for (int d = 0; d < 3; d++) {
        if (d < dims) {
            vf32 u = in_pixels(sampler, given[d], sizes[d]) - 0.5f, below = vfloor_f32(u);
            at[d][0] = address(sampler, (vi32)vs32_from_f32(below), sizes[d]);
            at[d][1] = address(sampler, (vi32)vs32_from_f32(below) + 1, sizes[d]);
            weights[d][1] = u - below;
        } else {
            at[d][0] = at[d][1] = d == dims ? layer : (vi32){0};
            weights[d][1] = vsplat_f32(0);
        }
        weights[d][0] = 1 - weights[d][1];
    }
    UNROLLED_IF_FIXED for (int corner = 0; corner < 1 << dims; corner++) {
        int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
        vf32 weight = weights[0][i] * weights[1][j] * weights[2][k];
        fetch(out, im, at[0][i], at[1][j], at[2][k], off_border(im, sampler, at[0][i], at[1][j], at[2][k], m));
        UNROLLED for (int c = 0; c < 4; c++) sum[c] = vmad_f32(weight, (vf32)out[c], sum[c]);
    }
    UNROLLED for (int c = 0; c < 4; c++) out[c] = (vi32)sum[c];
}

/* An array's layer comes after the first dims coordinates. It is zero if there is no array. */
INLINE int read_image_f(vi32 out[4], const image *im, u32 sampler, int dims, vf32 x, vf32 y, vf32 z, vi32 layer, mask m)
{
    if (sampler & LINEAR) {
        interpolate(out, im, sampler, dims, x, y, z, layer, m);
        mask inside = within_edges(sampler, x, im->width) & within_edges(sampler, y, im->height) & within_edges(sampler, z, im->depth);
        return is_astray(sampler, inside, m);
    }
    vi32 j = dims > 1 ? nearest(sampler, y, im->height) : layer;
    vi32 k = dims > 2 ? nearest(sampler, z, im->depth) : dims == 2 ? layer : (vi32){0};
    return read_image_i(out, im, sampler, dims, nearest(sampler, x, im->width), j, k, m);
}

/* Rows. Where x steps by one from lane to lane and the other coordinates are shared, a few
   tests on scalars find the pixels inside, and they move as a whole. These two do the rest. */
SHARED int load_edge(words *raw, const image *im, u32 sampler, int dims, vi32 x, vi32 y, vi32 z, mask m)
{
    vi32 i = address(sampler, x, im->width), j = dims > 1 ? address(sampler, y, im->height) : y, k = dims > 2 ? address(sampler, z, im->depth) : z;
    *raw = load_pixels(im, i, j, k, off_border(im, sampler, i, j, k, m));
    return is_astray(sampler, in_image(im, x, y, z), m);
}
SHARED int store_edge(const words *raw, const image *im, vi32 x, vi32 y, vi32 z, mask m) { return store_pixels(im, x, y, z, *raw, m); }

INLINE u64 row_offset(const image *im, u32 x, u32 y, u32 z)
{
    return (((u64)z * (u32)im->height + y) * (u32)im->width + x) * im->pixel_size - (im->start - im->pixels);
}
INLINE int row_inside(const image *im, u32 x, u32 y, u32 z)
{
    return likely(inside((memory){0, (u32)im->width}, x, LANES)) && likely(y < (u32)im->height) && likely(z == 0 || z < (u32)im->depth) &&
        likely(inside((memory){im->start, im->size}, row_offset(im, x, y, z), LANES * im->pixel_size));
}
#define ROW_LANES(x, y, z) (vi32)(x + IOTA), (vi32)vsplat_u32(y), (vi32)vsplat_u32(z)

INLINE int read_image_row(vi32 out[4], const image *im, u32 sampler, int dims, u32 x, u32 y, u32 z, mask m)
{
    if (!FIXED)
        return read_image_i(out, im, sampler, dims, ROW_LANES(x, y, z), m);
    words raw = {0};
    u64 p = im->start + row_offset(im, x, y, z);
    mask whole = vsplat_bool(1);
    int astray = 0;
    if (!row_inside(im, x, y, z)) {
        words loaded;
        astray = load_edge(&loaded, COPY_OF(im), sampler, dims, ROW_LANES(x, y, z), m);
        UNROLLED for (int k = 0; k < 4; k++) raw.w[k] = loaded.w[k];
    } else if (im->pixel_size == 16)
        raw = load_rows_quads(p, 16);
    else if (im->pixel_size == 8)
        raw.w[0] = vu32_from_u64(load_u64(p, whole)), raw.w[1] = vhigh_u64(load_u64(p, whole));
    else
        raw.w[0] = im->pixel_size == 4 ? load_u32(p, whole) : im->pixel_size == 2 ? load_u16(p, whole) : load_u8(p, whole);
    unpack(out, im, raw);
    return astray;
}

INLINE int write_image_row(const image *im, u32 x, u32 y, u32 z, vi32 r, vi32 g, vi32 b, vi32 a, mask m)
{
    if (!FIXED)
        return write_image_i(im, ROW_LANES(x, y, z), r, g, b, a, m);
    words raw = pack(im, r, g, b, a);
    u64 p = im->start + row_offset(im, x, y, z);
    mask whole = vsplat_bool(1);
    if (!row_inside(im, x, y, z) || !likely(all(m)))
        return store_edge((const words[]){raw}, COPY_OF(im), ROW_LANES(x, y, z), m);
    if (im->pixel_size == 16)
        store_rows_quads(p, 16, raw);
    else if (im->pixel_size == 8)
        store_u64(p, vpack_u32(raw.w[0], raw.w[1]), whole);
    else
        im->pixel_size == 4 ? store_u32(p, raw.w[0], whole) : im->pixel_size == 2 ? store_u16(p, raw.w[0], whole) : store_u8(p, raw.w[0], whole);
    return 0;
}
