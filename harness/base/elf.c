#include "base/elf.h"

#include "base/files.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

bool elf_has_magic(const char *path)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char magic[SELFMAG];

    return file >= 0 && read(file, magic, SELFMAG) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* Finds the segment of that type; for PT_LOAD, the one that holds `address`. */
static bool find_segment(Elf *elf, GElf_Word type, GElf_Addr address, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(elf, i, segment); i++)
        if (segment->p_type == type &&
            (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz))
            return true;
    return false;
}

static Elf_Data *read_part(Elf *elf, uint64_t offset, uint64_t size, Elf_Type type)
{
    return elf_getdata_rawchunk(elf, (int64_t)offset, size, type);
}

static char *string_at(const Elf_Data *table, uint64_t offset)
{
    return table && offset < table->d_size
               ? g_strndup((const char *)table->d_buf + offset,
                           strnlen((const char *)table->d_buf + offset, table->d_size - offset))
               : NULL;
}

/* Goes by segments, not sections, as the loader does: stripping may remove the sections. */
static Elf_Data *read_dynamic_strings(Elf *elf, Elf_Data *entries)
{
    GElf_Addr address = 0;
    GElf_Xword size = 0;
    GElf_Phdr segment;
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_STRTAB)
            address = entry.d_un.d_ptr;
        else if (entry.d_tag == DT_STRSZ)
            size = entry.d_un.d_val;
    }
    if (!find_segment(elf, PT_LOAD, address, &segment))
        return NULL;
    return read_part(elf, segment.p_offset + address - segment.p_vaddr, size, ELF_T_BYTE);
}

static bool read_dynamic(Elf *elf, ElfInfo *info)
{
    GElf_Phdr segment;
    GElf_Dyn entry;

    if (!find_segment(elf, PT_DYNAMIC, 0, &segment) || segment.p_filesz == 0)
        return true;
    Elf_Data *entries = read_part(elf, segment.p_offset, segment.p_filesz, ELF_T_DYN);
    const Elf_Data *strings = entries ? read_dynamic_strings(elf, entries) : NULL;

    if (!strings)
        return false;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_NEEDED && entry.d_un.d_val < strings->d_size)
            g_ptr_array_add(info->needed, string_at(strings, entry.d_un.d_val));
        else if (entry.d_tag == DT_RPATH && !info->rpath)
            info->rpath = string_at(strings, entry.d_un.d_val);
        else if (entry.d_tag == DT_RUNPATH && !info->runpath)
            info->runpath = string_at(strings, entry.d_un.d_val);
    }
    info->calls_dlopen = memmem(strings->d_buf, strings->d_size, "dlopen", sizeof "dlopen") != NULL;
    return true;
}

static bool is_whole(Elf *elf)
{
    GElf_Phdr segment;
    size_t size = 0;

    elf_rawfile(elf, &size);
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_filesz > 0 &&
            segment.p_offset + segment.p_filesz > size)
            return false;
    return true;
}

ElfInfo *elf_info_read(const char *path, GError **error)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    GElf_Ehdr header;
    GElf_Phdr segment;

    if (file < 0) {
        fail_errno(error, ERROR_USAGE, "read %s", path);
        return NULL;
    }
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_begin(file, ELF_C_READ_MMAP, NULL);

    if (!elf || !gelf_getehdr(elf, &header)) {
        fail(error, ERROR_USAGE, "%s is not an ELF program", path);
        return NULL;
    }
    g_autoptr(ElfInfo) info = g_new0(ElfInfo, 1);

    info->needed = g_ptr_array_new_with_free_func(g_free);
    info->abi = (ElfAbi){header.e_machine == EM_SPARC32PLUS ? EM_SPARC : header.e_machine,
                         header.e_ident[EI_CLASS] == ELFCLASS64 ? 64 : 32,
                         header.e_ident[EI_DATA] == ELFDATA2MSB};
    info->is_loadable = header.e_type == ET_EXEC || header.e_type == ET_DYN;
    if (find_segment(elf, PT_INTERP, 0, &segment))
        info->interpreter =
            string_at(read_part(elf, segment.p_offset, segment.p_filesz, ELF_T_BYTE), 0);
    if (!is_whole(elf) || !read_dynamic(elf, info)) {
        fail(error, ERROR_USAGE, "%s is a truncated or damaged ELF file", path);
        return NULL;
    }
    return g_steal_pointer(&info);
}

void elf_info_free(ElfInfo *info)
{
    g_free(info->interpreter);
    g_free(info->rpath);
    g_free(info->runpath);
    g_ptr_array_unref(info->needed);
    g_free(info);
}

bool elf_abi_equal(const ElfAbi *left, const ElfAbi *right)
{
    return left->machine == right->machine && left->word_size == right->word_size &&
           left->is_big_endian == right->is_big_endian;
}

char *elf_abi_describe(const ElfAbi *abi)
{
    static const struct {
        uint16_t machine;
        const char *name;
    } names[] = {{EM_PPC, "PowerPC"},   {EM_PPC64, "PowerPC"}, {EM_SPARC, "SPARC"},
                 {EM_SPARCV9, "SPARC"}, {EM_386, "x86"},       {EM_X86_64, "x86"},
                 {EM_S390, "s390"},     {EM_ARM, "Arm"},       {EM_AARCH64, "Arm"},
                 {EM_MIPS, "MIPS"},     {EM_RISCV, "RISC-V"}};
    g_autofree char *name = g_strdup_printf("ELF machine %u", abi->machine);
    const char *known = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].machine == abi->machine)
            known = names[i].name;
    return g_strdup_printf("%u-bit %s-endian %s", abi->word_size,
                           abi->is_big_endian ? "big" : "little", known ? known : name);
}
