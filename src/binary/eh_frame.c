#include "binary/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "binary/dwarf_image.h"
#include "binary/sorted.h"

enum {
    // Each entry runs its CIE's instructions again, so these must be few.
    CIE_SIZE_LIMIT = 256,
    FORMAT_MASK = 0x0f,
    RELATIVE_MASK = 0x70,
};

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding) {
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_number(cursor, 8);
    case DW_EH_PE_udata4:
        return cursor_number(cursor, 4);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_number(cursor, 4);
    case DW_EH_PE_udata2:
        return cursor_number(cursor, 2);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_number(cursor, 2);
    case DW_EH_PE_uleb128:
        return cursor_unsigned(cursor);
    case DW_EH_PE_sleb128:
        return cursor_signed(cursor);
    default:
        cursor->failed = true;
        return 0;
    }
}

// `here` is the address of the pointer itself.
static elf_address read_pointer(struct cursor *cursor, uint8_t encoding, elf_address here) {
    uint64_t value = read_encoded(cursor, encoding);
    if ((encoding & RELATIVE_MASK) == DW_EH_PE_pcrel)
        return here + value;
    cursor->failed |= (encoding & RELATIVE_MASK) != DW_EH_PE_absptr;
    return value;
}

static bool read_augmentation(struct eh_frame *table, const Dwarf_CIE *record, struct cie *cie) {
    struct cursor data = cursor_over(record->augmentation_data, record->augmentation_data_size);
    cie->augmented = record->augmentation[0] == 'z';
    if (!cie->augmented)
        return record->augmentation[0] == '\0';
    for (const char *letter = record->augmentation + 1; *letter; letter++) {
        if (*letter == 'R') {
            cie->pointer_encoding = (uint8_t)cursor_number(&data, 1);
        } else if (*letter == 'P') {
            read_encoded(&data, (uint8_t)cursor_number(&data, 1));
        } else if (*letter == 'L') {
            cursor_take(&data, 1);
            table->has_handlers = true;
        } else if (*letter == 'S') {
            cie->signal_frame = true;
        }
    }
    return !data.failed;
}

static bool add_cie(struct eh_frame *table, uint64_t offset, const Dwarf_CIE *record) {
    struct cie cie = {
        .offset = offset,
        .instructions = {record->initial_instructions, record->initial_instructions_end, false},
        .code_factor = record->code_alignment_factor,
        .data_factor = (uint64_t)record->data_alignment_factor,
    };
    return cursor_left(&cie.instructions) <= CIE_SIZE_LIMIT &&
           read_augmentation(table, record, &cie) && list_push(&table->cies, cie);
}

static bool add_fde(struct eh_frame *table, const Dwarf_FDE *record) {
    const struct cie *cie = sorted_floor(&table->cies, record->CIE_pointer);
    if (!cie || cie->offset != record->CIE_pointer || record->start > record->end)
        return false;
    struct cursor fields = {record->start, record->end, false};
    elf_address here = table->address + (uint64_t)(fields.at - table->bytes);
    struct fde entry = {.start = read_pointer(&fields, cie->pointer_encoding, here)};
    entry.end = entry.start + read_encoded(&fields, cie->pointer_encoding);
    if (cie->augmented)
        cursor_take(&fields, cursor_unsigned(&fields));
    entry.instructions = (uint32_t)(fields.at - table->bytes);
    entry.instructions_size = (uint32_t)cursor_left(&fields);
    entry.cie = (uint32_t)(cie - table->cies.items);
    // What the linker discarded is left at address 0.
    return !fields.failed &&
           (!entry.start || entry.end <= entry.start || list_push(&table->entries, entry));
}

// Without section headers the size is not known: the table ends with the last entry of its index.
static uint64_t size_from_index(const struct elf_file *file, elf_address table, elf_address index,
                                struct cursor rows) {
    elf_address last = table;
    while (cursor_left(&rows) >= 8) {
        cursor_take(&rows, 4);
        elf_address entry = index + read_encoded(&rows, DW_EH_PE_sdata4);
        last = entry > last ? entry : last;
    }
    uint32_t length = 0;
    return file_read_at(file, last, &length, sizeof length) ? last + sizeof length + length - table
                                                            : 0;
}

static bool locate_by_index(const struct elf_file *file, const Elf64_Phdr *index,
                            elf_address *address, uint64_t *size) {
    uint8_t *bytes = file_load_at(file, index->p_vaddr, index->p_filesz);
    struct cursor header = cursor_over(bytes, index->p_filesz);
    uint64_t version = cursor_number(&header, 1);
    uint8_t pointer_encoding = (uint8_t)cursor_number(&header, 1);
    uint8_t count_encoding = (uint8_t)cursor_number(&header, 1);
    uint8_t row_encoding = (uint8_t)cursor_number(&header, 1);
    *address = read_pointer(&header, pointer_encoding, index->p_vaddr + 4);
    bool ok = !header.failed && version == 1;
    uint64_t offset = 0, rows = read_encoded(&header, count_encoding);
    *size = row_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4)
                ? size_from_index(file, *address, index->p_vaddr, cursor_take(&header, 8 * rows))
                : file_locate(file, *address, &offset);
    free(bytes);
    return ok;
}

static bool read_records(struct eh_frame *table, const unsigned char *identity, uint64_t size,
                         bool is_eh_frame) {
    Elf_Data data = {.d_buf = table->bytes, .d_size = size, .d_type = ELF_T_BYTE};
    bool ok = true;
    for (Dwarf_Off offset = 0, next = 0; offset < size; offset = next) {
        Dwarf_CFI_Entry record;
        int status = dwarf_next_cfi(identity, &data, is_eh_frame, offset, &next, &record);
        if (status != 0 || next <= offset)
            return ok && status == 1;
        ok &= dwarf_cfi_cie_p(&record) ? add_cie(table, offset, &record.cie)
                                       : add_fde(table, &record.fde);
    }
    return ok;
}

static void sort_entries(struct eh_frame *table) {
    sort_and_thin(&table->entries, compare_addresses, kept, next, next->start < kept->end);
}

bool eh_frame_load(const struct elf_file *file, struct eh_frame *table) {
    const Elf64_Shdr *section = file_section(file, ".eh_frame");
    const Elf64_Phdr *index = file_segment(file, PT_GNU_EH_FRAME);
    uint64_t size = section ? section->sh_size : 0;
    if (section)
        table->address = section->sh_addr;
    else if (!index || index->p_filesz == 0)
        return true;
    else if (!locate_by_index(file, index, &table->address, &size))
        return false;
    table->bytes = file_load_at(file, table->address, size);
    bool ok = table->bytes && read_records(table, file->header.e_ident, size, true);
    sort_entries(table);
    return ok;
}

void eh_frame_load_debug(const struct elf_file *file, struct eh_frame *table) {
    uint64_t size = 0;
    table->bytes = dwarf_load_section(file, ".debug_frame", &size);
    if (table->bytes)
        read_records(table, file->header.e_ident, size, false);
    sort_entries(table);
}

void eh_frame_free(struct eh_frame *table) {
    free(table->bytes);
    free(table->cies.items);
    free(table->entries.items);
    *table = (struct eh_frame){0};
}
