// Reads a code object, with its name and its file.
#include "common/hash.h"
#include "common/runtimes/python/reader.h"

static uint64_t hash_text(const struct python_reader *reader, uint64_t hash,
                          struct runtime_text text) {
    return hash_name(hash, reader->reading->text + text.at, text.bytes);
}

static const struct python_file *file_at(struct python_reader *reader, uintptr_t address) {
    struct python_memo *memo = reader->memo;
    struct python_file *file = &memo->files[hash_number(0, address) % KNOWN_PYTHON_FILES];
    if (file->read_number != memo->read_number || file->address != address) {
        file->read_number = memo->read_number;
        file->address = address;
        file->text = python_add_string(reader, address);
        file->hash = hash_text(reader, 0, file->text);
    }
    return file;
}

static struct iovec table_piece(const struct python_layout *layout, uintptr_t address) {
    size_t head_bytes = python_offset(layout, PYTHON_BYTES_TEXT);
    return (struct iovec){(void *)address,
                          snapshot_reach(address, head_bytes, head_bytes + TELLING_TABLE_BYTES)};
}

static void note_table(struct python_reader *reader, struct python_code *code, uintptr_t address) {
    const struct python_layout *layout = reader->layout;
    size_t start = python_offset(layout, PYTHON_BYTES_TEXT);
    size_t piece_bytes = table_piece(layout, address).iov_len;
    const uint8_t *table = snapshot_peek(reader->snapshot, address, piece_bytes);
    size_t bytes = table ? (uint32_t)word_in(table, python_offset(layout, PYTHON_SIZE)) : 0;
    code->line_table = address + start;
    code->line_table_bytes = (uint32_t)bytes;
    code->fingerprint = hash_number(hash_number(code->fingerprint, address), bytes);
    if (table)
        code->fingerprint = hash_number(code->fingerprint, python_hash_of_table(layout, table));
    bytes = bytes < TELLING_TABLE_BYTES ? bytes : TELLING_TABLE_BYTES;
    const uint8_t *entries = table && start + bytes <= piece_bytes
                                 ? table + start
                                 : snapshot_peek(reader->snapshot, address + start, bytes);
    if (entries)
        code->fingerprint = hash_name(code->fingerprint, entries, bytes);
}

const struct python_code *python_code_at(struct python_reader *reader, uintptr_t address) {
    const struct python_layout *layout = reader->layout;
    struct python_memo *memo = reader->memo;
    struct python_code *code = &memo->codes[hash_number(0, address) % KNOWN_PYTHON_CODES];
    if (code->read_number == memo->read_number && code->address == address)
        return code;
    const uint8_t *object = snapshot_peek(reader->snapshot, address, layout->code_bytes);
    if (!object || word_in(object, layout->at.type) != layout->code_type)
        return NULL;
    uintptr_t name = word_in(object, layout->at.name), file = word_in(object, layout->at.file);
    uintptr_t table = word_in(object, layout->at.line_table);
    code->read_number = memo->read_number;
    code->address = address;
    code->first_line = int_in(object, layout->at.first_line);
    code->bytecode_bytes = 2 * (uint32_t)word_in(object, python_offset(layout, PYTHON_SIZE));
    code->copies = layout->at.copies ? word_in(object, layout->at.copies) : 0;

    const struct iovec pieces[] = {python_string_piece(layout, name), table_piece(layout, table),
                                   python_string_piece(layout, file)};
    snapshot_expect(reader->snapshot, pieces, sizeof pieces / sizeof *pieces);
    code->name = python_add_string(reader, name);
    code->fingerprint = hash_text(reader, hash_number(address, code->first_line), code->name);
    note_table(reader, code, table);
    const struct python_file *known = file_at(reader, file);
    code->file = known->text;
    code->fingerprint = hash_number(code->fingerprint, known->hash);
    code->is_shim = name == file && python_text_is(reader, code->name, "__init__");
    return code;
}
