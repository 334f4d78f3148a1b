#include "diagnose/codebase.h"

#include "base/files.h"
#include "diagnose/capture.h"

#include <fcntl.h>
#include <string.h>

enum {
    MAX_VDSO_SIZE = 1 << 20
};

struct Codebase {
    CodeSource source;
    GHashTable *facts;
    GHashTable *modules; /* by guest path; NULL where there is none */
    GPtrArray *vdso_images;
    GHashTable *libc_names; /* read when a static program first needs them */
};

static void image_free(void *image)
{
    g_string_free(image, TRUE);
}

Codebase *codebase_new(const CodeSource *source, GHashTable *facts)
{
    Codebase *codebase = g_new(Codebase, 1);

    *codebase = (Codebase){
        .source = *source,
        .facts = facts,
        .modules =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)module_free),
        .vdso_images = g_ptr_array_new_with_free_func(image_free),
    };
    return codebase;
}

void codebase_free(Codebase *codebase)
{
    g_hash_table_unref(codebase->modules);
    g_ptr_array_unref(codebase->vdso_images);
    g_clear_pointer(&codebase->libc_names, g_hash_table_unref);
    g_free(codebase);
}

char *codebase_source_file(const Codebase *codebase, const char *path)
{
    g_autofree char *inside =
        path && codebase->source.source_root ? g_canonicalize_filename(path, "/") : NULL;

    return inside ? g_build_filename(codebase->source.source_root, inside, NULL) : g_strdup(path);
}

static Module *open_vdso(Codebase *codebase, const Space *space, const Mapping *mapping)
{
    GString *image = g_string_new(NULL);

    g_ptr_array_add(codebase->vdso_images, image);
    g_string_set_size(image, MIN(mapping->end - mapping->start, MAX_VDSO_SIZE));
    return space_read(space, mapping->start, image->str, image->len) ? module_from_image(image)
                                                                     : NULL;
}

static Module *open_file(const Codebase *codebase, const char *guest_path)
{
    g_autofree char *fact_name = g_strconcat("file:", guest_path, NULL);
    const GString *image = capture_fact(codebase->facts, fact_name);

    if (image)
        return module_from_image(image);
    g_autofree char *path = codebase->source.find_file(guest_path, codebase->source.data);

    return path ? module_open(path) : NULL;
}

void codebase_fill(Codebase *codebase, Space *space)
{
    for (guint i = 0; i < space->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(space->mappings, Mapping, i);
        const bool is_vdso = strcmp(mapping->name, "[vdso]") == 0;
        void *module;

        if (mapping->module || mapping->offset != 0 || (mapping->name[0] != '/' && !is_vdso))
            continue;
        g_autofree char *key =
            is_vdso ? g_strdup_printf("vdso%u", space->arch->word_size) : g_strdup(mapping->name);

        if (!g_hash_table_lookup_extended(codebase->modules, key, NULL, &module)) {
            module = is_vdso ? open_vdso(codebase, space, mapping) : open_file(codebase, key);
            g_hash_table_insert(codebase->modules, g_steal_pointer(&key), module);
        }
        if (module)
            space_place_module(space, i, module);
    }
}

static void add_function_names(Elf *object, GHashTable *names)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;

        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            const char *name = elf_strptr(object, header.sh_link, symbol.st_name);

            if (name && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
                g_hash_table_add(names, g_strndup(name, strcspn(name, ".@")));
        }
    }
}

static GHashTable *read_libc_names(const Target *target)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (GStrv directory = target->toolchain.libraries; *directory; directory++) {
        g_autofree char *path = g_build_filename(*directory, "libc.a", NULL);
        g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC);
        Elf *archive = file >= 0 ? elf_begin(file, ELF_C_READ_MMAP, NULL) : NULL;
        Elf_Cmd command = ELF_C_READ_MMAP;

        for (Elf *object; archive && (object = elf_begin(file, command, archive));) {
            add_function_names(object, names);
            command = elf_next(object);
            elf_end(object);
        }
        elf_end(archive);
    }
    return names;
}

static bool is_system_module(const Mapping *mapping)
{
    static const char *const names[] = {
        "[vdso]",    "busybox",   "ld-linux",   "ld.so",      "ld64.so",  "libc.so",
        "libc-2",    "libm.so",   "libpthread", "libdl.so",   "librt.so", "libgcc_s",
        "libstdc++", "libc++",    "libatomic",  "libgomp",    "libasan",  "libubsan",
        "libtsan",   "libresolv", "ld-musl",    "libglib-2.0"};
    g_autofree char *name = g_path_get_basename(mapping->name);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(name, names[i]))
            return true;
    return false;
}

static bool is_system_source(const char *path)
{
    return g_regex_match_simple(
        "^/usr/([^/]+/)?include/|^/usr/lib/(gcc|llvm|go)|^/rustc/|"
        "^/(usr/local|opt/hostedtoolcache)/go/|/golang\\.org/toolchain@|"
        "/sysdeps/|/libgcc/|/libstdc\\+\\+-v3/|/src/runtime/[a-z0-9_]+\\.(go|s)$",
        path, 0, 0);
}

bool codebase_is_users(Codebase *codebase, const Mapping *mapping, const SourcePlace *place)
{
    const char *name = place->function;

    if (!mapping || !mapping->module)
        return name != NULL; /* generated code, named by a perf map */
    if (is_system_module(mapping))
        return false;
    if (place->path)
        return !is_system_source(place->path);
    if (!name) /* in a file with symbols, it is a stub of the linker's */
        return !mapping->module->has_symbol_table;
    if (name[0] == '_' || g_str_has_prefix(name, "std::") || strstr(name, "plt_") ||
        g_str_has_prefix(name, "core::"))
        return false;
    if (!mapping->module->is_static_program)
        return true;
    if (!codebase->libc_names)
        codebase->libc_names = read_libc_names(codebase->source.target);
    return !g_hash_table_contains(codebase->libc_names, name);
}
