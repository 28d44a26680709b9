// Looks keys up in a cuckoo filter: a key may be present if either of its two buckets
// holds its fingerprint.
ulong scramble(ulong x)
{
    x = (x ^ x >> 33) * 0xff51afd7ed558ccdUL;
    x = (x ^ x >> 33) * 0xc4ceb9fe1a85ec53UL;
    return x ^ x >> 33;
}

__kernel void cuckoo_lookup(__global const ulong *keys, __global const uchar8 *buckets,
                            __global uchar *present, uint mask)
{
    size_t i = get_global_id(0);
    ulong hash = scramble(keys[i]);
    uchar fingerprint = max((uchar)(hash >> 56), (uchar)1);
    uint first = hash & mask;
    uint second = (first ^ (uint)scramble(fingerprint)) & mask;
    present[i] = any(buckets[first] == fingerprint) || any(buckets[second] == fingerprint);
}
