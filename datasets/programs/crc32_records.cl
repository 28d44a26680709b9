// The CRC-32 of each fixed-length record, from a table that each work-group builds.
__kernel void crc32_records(__global const uint *records, __global uint *checksums, int words)
{
    __local uint table[256];
    for (uint entry = get_local_id(0); entry < 256; entry += get_local_size(0)) {
        uint r = entry;
        for (int bit = 0; bit < 8; bit++)
            r = (r >> 1) ^ ((r & 1) * 0xedb88320u);
        table[entry] = r;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    size_t record = get_global_id(0);
    uint crc = ~0u;
    for (int w = 0; w < words; w++) {
        crc ^= records[record * words + w];
        for (int b = 0; b < 4; b++)
            crc = (crc >> 8) ^ table[crc & 255];
    }
    checksums[record] = ~crc;
}
