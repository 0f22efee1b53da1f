/* Writes a Zarr store from all ranks. output_store.h explains how. */
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/world.h"
#include "src/io/base/store.h"
#include "src/io/zarr/format.h"
#include "src/io/zarr/output_inventory.h"
#include "src/io/zarr/output_metadata.h"
#include "src/io/zarr/pyramid.h"
#include "src/io/zarr/pyramid_levels.h"
#include "src/io/zarr/shard_assembly.h"
#include "src/io/zarr/write_chunks.h"

/* The writer takes an eighth of a rank's memory, within these bounds. The least has one coder and
 * two gathered chunks. */
#define LEAST_BYTES (SB_CODER_BYTES + 2 * SB_LARGEST_CHUNK)
#define MOST_BYTES (320 * SB_MIB)

static int64_t buffer_bytes(int64_t host_bytes)
{
    return sb_clamp(host_bytes / 8, LEAST_BYTES, MOST_BYTES);
}

static int64_t pyramid_buffer_bytes(int64_t host_bytes)
{
    return sb_max(buffer_bytes(host_bytes), SB_CODER_BYTES + SB_SOURCE_BYTES);
}

static void create_store(struct sb_output *output, int64_t bytes)
{
    struct sb_destination *destination = output->destination;
    struct sb_store *store = output->state = sb_allocate(sizeof *store);
    *store = (struct sb_store){destination, -1, sb_next_run(destination), .nodes = sb_new_nodes()};
    pthread_mutex_init(&store->mutex, NULL);
    store->coder_count =
        (int)sb_clamp(output->buffer_bytes / 2 / SB_CODER_BYTES, 1, omp_get_max_threads());
    store->coders = sb_allocate(store->coder_count * (int64_t)sizeof *store->coders);
    store->gathering = sb_new_gathering(output->buffer_bytes - store->coder_count * SB_CODER_BYTES);

    sb_reserve_destination(destination, bytes);
    /* A run that was killed just before the rename has left the root's metadata. */
    if (sb_world()->rank == 0)
        sb_check_write(store, unlinkat(destination->descriptor, SB_STORE_METADATA, 0) == 0 ||
                                  errno == ENOENT);
    store->scratch =
        open(destination->sides[SB_SCRATCH], O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    sb_check_write(store, store->scratch >= 0);
    sb_require_written(store);
}

static void add_dataset(struct sb_output *output, int dataset)
{
    sb_add_array(output->state, &output->datasets[dataset]);
    sb_require_written(output->state);
}

static void set_attribute(struct sb_output *output, const char *object,
                          const struct sb_attribute *attribute)
{
    sb_set_node_attribute(output->state, object, attribute);
}

static void write_region(struct sb_output *output, int dataset, const struct sb_subarray *region,
                         const void *data)
{
    sb_write_chunks(output->state, dataset, region, data);
}

static void describe(struct sb_store *store)
{
    if (sb_world()->rank == 0 && sb_owns_store(store))
        sb_write_metadata(store);
    sb_require_written(store);
}

static void finish_store(struct sb_output *output)
{
    sb_assemble_shards(output->state);
    describe(output->state);
}

static void finish_pyramid(struct sb_output *output)
{
    sb_assemble_shards(output->state);
    sb_write_pyramid(output->state, output->datasets, output->buffer_bytes);
    describe(output->state);
}

static void close_store(struct sb_output *output)
{
    struct sb_store *store = output->state;
    if (!store)
        return;
    sb_release_files(store);
    sb_free_gathering(store->gathering);
    json_decref(store->nodes);
    if (store->scratch >= 0)
        close(store->scratch);
    pthread_mutex_destroy(&store->mutex);
    free(store->failure);
    free(store);
    output->state = NULL;
    /* NFS cannot remove a folder while a file in it is open. */
    sb_barrier();
}

const struct sb_writer sb_zarr_writer = {
    .saver = &sb_zarr_saver,
    .buffer_bytes = buffer_bytes,
    .create = create_store,
    .add = add_dataset,
    .set_attribute = set_attribute,
    .write = write_region,
    .finish = finish_store,
    .close = close_store,
    .read_attribute = sb_read_root_attribute,
};

const struct sb_writer sb_ome_zarr_writer = {
    .traits = {.regroups = true, .has_pyramid = true, .fit = sb_fit_ome_image},
    .saver = &sb_zarr_saver,
    .buffer_bytes = pyramid_buffer_bytes,
    .create = create_store,
    .add = add_dataset,
    .set_attribute = set_attribute,
    .write = write_region,
    .finish = finish_pyramid,
    .close = close_store,
    .read_attribute = sb_read_root_attribute,
};
