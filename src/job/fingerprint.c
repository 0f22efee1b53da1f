#include "src/job/fingerprint.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "kernels/cpu/tasks.h"
#include "mpi/world.h"
#include "src/commands/command.h"
#include "src/io/array_file.h"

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
        bool counts = !setting->option->unstored && !setting->option->incidental;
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

struct sources {
    char **paths;
    uint32_t *digests;
};

static void digest_source(void *context, int64_t index)
{
    const struct sources *sources = context;
    sources->digests[index] = file_digest(sources->paths[index]);
}

static uint32_t mix_sources(uint32_t digest, const struct sb_step *step, const char *input)
{
    struct sb_array_file *file = sb_open_array_file(input, sb_step_channel(step));
    int64_t count = 0;
    while (file->sources && file->sources[count])
        count++;
    struct sources sources = {file->sources, sb_allocate(count * (int64_t)sizeof(uint32_t))};
    sb_run_tasks(count, digest_source, &sources);
    digest = mix(digest, sources.digests, count * sizeof(uint32_t));
    free(sources.digests);
    file->close(file);
    return digest;
}

static uint32_t inputs_digest(const struct sb_step *step)
{
    uint32_t digest = 0;
    for (int i = 0; sb_step_source(step, i); i++) {
        char *path = sb_step_source_path(step, i);
        uint32_t own = file_digest(path);
        free(path);
        digest = mix(digest, &own, sizeof own);
        if (!step->command->check_file)
            digest = mix_sources(digest, step, sb_step_source(step, i));
    }
    return digest;
}

struct sb_fingerprint sb_fingerprint_of(const struct sb_step *step)
{
    struct sb_fingerprint fingerprint = {parameters_digest(step),
                                         sb_world()->rank == 0 ? inputs_digest(step) : 0};
    sb_agree();
    sb_broadcast(&fingerprint, sizeof fingerprint);
    return fingerprint;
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
    return strcmp(before, now) == 0 ? NULL : "from an input that has changed since";
}
