// MiniDebugInfo: an ELF file of symbols, packed by xz into the section .gnu_debugdata.
#include <lzma.h>

#include "binary/debug.h"

enum { UNPACKED_LIMIT = 1 << 27, DECODER_LIMIT = 1 << 27 };

bool debug_open_embedded(const struct elf_file *file, struct elf_file **embedded) {
    const Elf64_Shdr *section = file_section(file, ".gnu_debugdata");
    *embedded = NULL;
    if (!section)
        return true;
    uint8_t *packed = file_load_section(file, section);
    uint8_t *bytes = malloc(UNPACKED_LIMIT); // Only the part that is written takes memory.
    uint64_t decoder_limit = DECODER_LIMIT;
    size_t used = 0, size = 0;
    if (packed && bytes &&
        lzma_stream_buffer_decode(&decoder_limit, 0, NULL, packed, &used, section->sh_size, bytes,
                                  &size, UNPACKED_LIMIT) == LZMA_OK)
        *embedded = file_from_memory(bytes, size);
    else
        free(bytes);
    free(packed);
    if (*embedded && (*embedded)->build_id.size && file->build_id.size &&
        !build_id_equal(&(*embedded)->build_id, &file->build_id)) {
        file_close(*embedded);
        *embedded = NULL;
    }
    return *embedded != NULL;
}
