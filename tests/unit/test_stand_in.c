// x86-64 instructions that Zydis 4.0 does not know. The bytes are those of binutils 2.46.
#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "arch/stack.h"
#include "arch/x86_64/operands.h"
#include "fixture.h"

#define BIT(name) (1U << GPR_##name)

static const struct sample {
    const char *text, *bytes;
    uint32_t written; // At least these. SP is among them only if it is here.
    int64_t sp_change;
} samples[] = {
    {"vpdpbssd %ymm2,%ymm1,%ymm4", "c4 e2 77 50 e2", 0, 0},
    {"vpdpbuud 0x1234(%rsp,%rcx,4),%xmm1,%xmm0", "c4 e2 70 50 84 8c 34 12 00 00", 0, 0},
    {"vsm3rnds2 $0x90,%xmm2,%xmm1,%xmm0", "c4 e3 71 de c2 90", 0, 0},
    {"{vex} vpmadd52luq 16(%rip),%ymm1,%ymm0", "c4 e2 f5 b4 05 10 00 00 00", 0, 0},
    {"cmpbexadd %eax,%ecx,(%rdi)", "c4 e2 79 e6 0f", BIT(CX), 0},
    {"aadd %rax,8(%rdi)", "48 0f 38 fc 47 08", 0, 0},
    {"vaddbf16 %zmm1,%zmm2,%zmm3", "62 f5 6d 48 58 d9", 0, 0},
    {"vpshufd $1,64(%r20,%r21,2),%zmm0", "62 f9 79 48 70 44 6c 01 01", 0, 0},
    {"mov %r21,%r20", "d5 58 89 ec", 0, 0},
    {"mov %rdi,8(%r20)", "d5 18 89 7c 24 08", 0, 0},
    {"movabs $0x1122334455667788,%r16", "d5 18 b8 88 77 66 55 44 33 22 11", 0, 0},
    {"imul %r17,%rdi", "d5 98 af f9", BIT(DI), 0},
    {"pushp %rbx", "d5 08 53", BIT(SP), -8},
    {"popp %rbp", "d5 08 5d", BIT(SP) | BIT(BP), 8},
    {"push2p %rbx,%r12", "62 f4 9c 18 ff f3", BIT(SP), -16},
    {"pop2p %r12,%rbp", "62 d4 d4 18 8f c4", BIT(SP) | BIT(BP), 16},
    {"add $8,%rsp,%rdi", "62 f4 c4 18 83 c4 08", BIT(DI), 0},
    {"add $0x1234,%ax,%r18w", "62 f4 6d 10 81 c0 34 12", 0, 0},
    {"{nf} sub $0x1000,%rsp", "62 f4 fc 0c 81 ec 00 10 00 00", BIT(SP), -0x1000},
    {"{nf} imul $300,%esi,%edx", "62 f4 7c 0c 69 d6 2c 01 00 00", BIT(DX), 0},
    {"ccmpe {dfv=zf} $70000,%edi", "62 f4 14 04 81 ff 70 11 01 00", 0, 0},
    {"ctestne {dfv=} $70000,%edi", "62 f4 04 05 f7 c7 70 11 01 00", 0, 0},
    {"cfcmovl (%rdi),%rax", "62 f4 fc 08 4c 07", BIT(AX), 0},
    {"shld $3,%rax,%rbx,%rsi", "62 f4 cc 18 24 c3 03", BIT(SI), 0},
    {"setzune %al", "62 f4 7f 18 45 c0", BIT(AX), 0},
};

// A file whose function `code` has these bytes, and then `ret`.
static struct object *object_with(const char *bytes, elf_address *address) {
    fixture_shell("echo '%s c3' | sed 's/ /,0x/g; s/^/code: .byte 0x/; s/$/; .type code,@function;"
                  " .size code,.-code/' | cc -shared -nostdlib -x assembler - -o code.so",
                  bytes);
    struct object *object = fixture_open("code.so", NULL);
    *address = fixture_address(object, "code");
    return object;
}

static void their_lengths_and_effects_are_known(void **state) {
    (void)state;
    char bytes[1024] = "90";
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        snprintf(bytes + strlen(bytes), sizeof bytes - strlen(bytes), " %s", samples[i].bytes);
    elf_address address;
    struct decoder code = {.object = object_with(bytes, &address)};
    address++;
    for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        struct instruction found;
        int64_t change = 0;
        assert_true(decode(&code, address, &found));
        uint32_t written = instruction_effects(code.object, address).written;
        stack_change(&found, &change);
        bool is_right = found.length == (strlen(sample->bytes) + 1) / 3 &&
                        (written & (sample->written | BIT(SP))) == sample->written &&
                        change == sample->sp_change;
        assert_string_equal(is_right ? "" : sample->text, "");
        assert_true(found.flow == FLOW_NEXT && found.trap == TRAP_REFUSED && !found.is_padding);
        address += found.length;
    }
    object_close(code.object);
}

static void a_call_through_a_new_register_is_a_call(void **state) {
    (void)state;
    elf_address address;
    struct decoder code = {.object = object_with("d5 10 ff d0", &address)};
    struct instruction found;
    assert_true(decode(&code, address, &found));
    assert_int_equal(found.flow, FLOW_CALL_INDIRECT);
    object_close(code.object);
}

static void what_no_processor_runs_is_still_no_instruction(void **state) {
    (void)state;
    static const char *const invalid[] = {"d5 00 74 00", "66 c4 e2 77 50 e2", "48 d5 08 53",
                                          "62 f0 7c 08 01 c0", "62 f4 7c 08 ff e0"};
    for (size_t i = 0; i < COUNT_OF(invalid); i++) {
        elf_address address;
        struct decoder code = {.object = object_with(invalid[i], &address)};
        assert_false(decode(&code, address, &(struct instruction){0}));
        object_close(code.object);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(their_lengths_and_effects_are_known),
        cmocka_unit_test(a_call_through_a_new_register_is_a_call),
        cmocka_unit_test(what_no_processor_runs_is_still_no_instruction),
    };
    return cmocka_run_group_tests(tests, fixture_enter, fixture_leave);
}
