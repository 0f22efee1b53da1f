#include "src/run/fingerprint.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "src/base/allocation.h"
#include "src/base/tasks.h"
#include "src/base/world.h"
#include "src/cli/command.h"
#include "src/cli/indexes.h"
#include "src/io/base/raw.h"
#include "src/io/base/tree.h"

static uint32_t mix(uint32_t digest, const void *bytes, size_t count)
{
    return (uint32_t)crc32_z(digest, bytes, count);
}

static uint32_t mix_text(uint32_t digest, const char *text)
{
    return mix(digest, text, strlen(text) + 1);
}

static uint32_t parameters_digest(const struct sb_step *step)
{
    uint32_t digest = mix_text(0, step->command->name);
    for (int i = 0; i < step->input_count; i++)
        digest = mix_text(digest, step->inputs[i]);
    for (int i = 0; i < step->settings.count; i++) {
        const struct sb_setting *setting = &step->settings.entries[i];
        bool counts = !setting->option->unstored && !setting->option->changes_no_result;
        if (setting->option->is_later_flag && !*(const bool *)setting->field)
            continue;
        char *value = counts ? sb_setting_text(setting) : NULL;
        if (value)
            digest = mix_text(mix_text(digest, setting->option->name), value);
        if (value && setting->option->redefined && strcmp(value, setting->option->redefined) == 0)
            digest = mix_text(digest, "redefined");
        free(value);
    }
    return digest;
}

/* A folder's own time changes with any file in it, so only its frames count. Unlike stat(), open()
 * gets past the cache of NFS. */
static uint32_t file_digest(const char *path)
{
    struct stat status = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_file = descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    if (descriptor >= 0)
        close(descriptor);
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return mix(mix_text(0, path), facts, is_file ? sizeof facts : 0);
}

static void stamp_file(void *context, int64_t index)
{
    struct sb_stamps *stamps = context;
    stamps->digests[index] = file_digest(stamps->paths[index]);
}

static void add_source(struct sb_stamps *stamps, struct sb_step *step, int source)
{
    struct sb_paths behind = sb_files_behind(step, source, SB_FILES);
    int64_t count = stamps->count + 1 + behind.count;
    stamps->paths = sb_reallocate(stamps->paths, count * (int64_t)sizeof *stamps->paths);
    stamps->paths[stamps->count++] = sb_step_source_path(step, source);
    for (int64_t i = 0; i < behind.count; i++)
        stamps->paths[stamps->count++] = sb_format("%s", behind.list[i]);
    free(behind.list);

    struct sb_paths folders = sb_files_behind(step, source, SB_FOLDERS);
    for (int64_t i = 0; i < folders.count; i++) {
        uint32_t digest = sb_sum_over_files(folders.list[i], file_digest);
        sb_pack_text(&stamps->folders, folders.list[i]);
        sb_pack(&stamps->folders, &digest, sizeof digest);
    }
    free(folders.list);
}

static uint32_t inputs_digest(struct sb_step *step, const struct sb_fingerprint *const *stand_ins,
                              struct sb_stamps *stamps)
{
    uint32_t digest = 0;
    for (int i = 0; sb_step_source(step, i); i++) {
        if (stand_ins[i])
            digest = mix(digest, stand_ins[i], sizeof *stand_ins[i]);
        else
            add_source(stamps, step, i);
    }
    int64_t bytes = stamps->count * (int64_t)sizeof *stamps->digests;
    stamps->digests = sb_allocate(bytes);
    sb_run_tasks(stamps->count, stamp_file, stamps);
    digest = mix(digest, stamps->digests, bytes);
    return stamps->folders.size ? mix(digest, stamps->folders.bytes, stamps->folders.size) : digest;
}

struct sb_fingerprint sb_fingerprint_of(struct sb_step *step,
                                        const struct sb_fingerprint *const *stand_ins,
                                        struct sb_stamps *stamps)
{
    struct sb_fingerprint fingerprint = {
        parameters_digest(step),
        sb_world()->rank == 0 ? inputs_digest(step, stand_ins, stamps) : 0};
    sb_agree();
    sb_broadcast(&fingerprint, sizeof fingerprint);
    return fingerprint;
}

static void check_stamp(void *context, int64_t index)
{
    const struct sb_stamps *stamps = context;
    if (file_digest(stamps->paths[index]) != stamps->digests[index])
        sb_refuse_changed(stamps->paths[index]);
}

void sb_require_unchanged(const struct sb_stamps *stamps)
{
    sb_run_tasks(stamps->count, check_stamp, (void *)stamps);
    for (struct sb_cursor rest = sb_cursor_of(&stamps->folders); sb_has_more(&rest);) {
        const char *folder = sb_unpack_text(&rest);
        const uint32_t *digest = sb_unpack(&rest, sizeof *digest);
        if (sb_sum_over_files(folder, file_digest) != *digest)
            sb_refuse_changed(folder);
    }
    sb_agree();
}

void sb_free_stamps(struct sb_stamps *stamps)
{
    for (int64_t i = 0; i < stamps->count; i++)
        free(stamps->paths[i]);
    free(stamps->paths);
    free(stamps->digests);
    free(stamps->folders.bytes);
}

struct sb_text sb_fingerprint_text(struct sb_fingerprint fingerprint)
{
    struct sb_text text = {""};
    sb_append(&text, "%08" PRIx32 "-%08" PRIx32, fingerprint.parameters, fingerprint.inputs);
    return text;
}

const char *sb_fingerprint_change(const char *before, const char *now)
{
    if (strncmp(before, now, strcspn(now, "-")) != 0)
        return "with other parameters";
    return strcmp(before, now) == 0
               ? NULL
               : "from an input that has changed since, or from another temporary step";
}
