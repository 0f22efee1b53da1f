#include "src/io/output.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/io/base/geometry_attributes.h"
#include "src/io/base/slice.h"
#include "src/io/writers.h"

int64_t sb_datasets_bytes(const struct sb_dataset *datasets, int count)
{
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += sb_dataset_bytes(&datasets[i]);
    return bytes;
}

bool sb_holds_attributes(const struct sb_writer *writer)
{
    return writer->set_attribute != NULL;
}

bool sb_is_verbatim(const struct sb_writer *writer)
{
    return !writer->traits.lacks && !writer->traits.regroups && !writer->traits.arrange &&
           !writer->traits.fit && !writer->is_appended;
}

int64_t sb_output_buffer_bytes(const struct sb_writer *writer, int64_t host_bytes)
{
    return writer->buffer_bytes ? writer->buffer_bytes(host_bytes) : 0;
}

struct sb_output *sb_output_new(const struct sb_writer *writer, struct sb_destination *destination)
{
    struct sb_output *output = sb_allocate(sizeof *output);
    *output = (struct sb_output){writer, destination};
    return output;
}

void sb_output_create(struct sb_output *output, const struct sb_dataset *datasets, int count)
{
    if (output->writer->create)
        output->writer->create(output, sb_datasets_bytes(datasets, count));
    for (int i = 0; i < count; i++)
        sb_output_add(output, &datasets[i]);
}

int sb_output_add(struct sb_output *output, const struct sb_dataset *dataset)
{
    int index = output->count++;
    output->datasets = sb_reallocate(output->datasets, output->count * (int64_t)sizeof *dataset);
    output->datasets[index] = *dataset;
    output->writer->add(output, index);
    if (dataset->units)
        sb_output_set_text(output, dataset->name, "units", dataset->units);
    if (dataset->is_labels)
        sb_output_set_integer(output, dataset->name, "is_labels", 1);
    sb_write_geometry(output, dataset);
    return index;
}

static void set_attribute(struct sb_output *output, const char *object,
                          struct sb_attribute attribute)
{
    if (output->writer->set_attribute)
        output->writer->set_attribute(output, object, &attribute);
}

void sb_output_set_text(struct sb_output *output, const char *object, const char *name,
                        const char *value)
{
    set_attribute(output, object, (struct sb_attribute){name, value});
}

void sb_output_set_integer(struct sb_output *output, const char *object, const char *name,
                           int64_t value)
{
    sb_output_set_numbers(output, object, name, SB_INT64, &value, 1);
}

void sb_output_set_numbers(struct sb_output *output, const char *object, const char *name,
                           enum sb_element element, const void *values, int count)
{
    set_attribute(output, object, (struct sb_attribute){name, NULL, element, values, count});
}

void sb_output_set_list(struct sb_output *output, const char *object, const char *name,
                        enum sb_element element, const void *values, int count)
{
    set_attribute(output, object,
                  (struct sb_attribute){name, NULL, element, values, count, .is_list = true});
}

const struct sb_dataset *sb_output_dataset(const struct sb_output *output, int dataset)
{
    return &output->datasets[dataset];
}

static void write_parts(struct sb_output *output, int dataset, const struct sb_subarray *region,
                        struct sb_range elements, const void *data, bool is_on_gpu)
{
    int64_t element_bytes = sb_dataset_element_bytes(&output->datasets[dataset]);
    for (int64_t done = 0; done < elements.count;) {
        struct sb_subarray part = sb_leading_part(
            region, (struct sb_range){elements.first + done, elements.count - done});
        (is_on_gpu ? output->writer->write_from_gpu : output->writer->write)(
            output, dataset, &part, (const char *)data + done * element_bytes);
        done += sb_subarray_size(&part);
    }
    if (output->destination)
        sb_note_written(output->destination, elements.count * element_bytes);
}

void sb_output_write_region(struct sb_output *output, int dataset, const struct sb_subarray *region,
                            struct sb_range elements, const void *data)
{
    write_parts(output, dataset, region, elements, data, false);
}

bool sb_output_is_on_gpu(const struct sb_output *output)
{
    return output->writer->write_from_gpu != NULL;
}

void sb_output_write_from_gpu(struct sb_output *output, int dataset,
                              const struct sb_subarray *region, struct sb_range elements,
                              const void *data)
{
    write_parts(output, dataset, region, elements, data, true);
}

void sb_output_write(struct sb_output *output, int dataset, struct sb_range elements,
                     const void *data)
{
    struct sb_subarray whole = sb_whole_array(&output->datasets[dataset].shape);
    sb_output_write_region(output, dataset, &whole, elements, data);
}

const struct sb_saver *sb_saver_of(const struct sb_destination *destination)
{
    const struct sb_saver *saver = sb_writer_for(destination->path)->saver;
    return saver ? saver : &sb_file_saver;
}

void sb_output_write_resumably(struct sb_output *output, int dataset, struct sb_range elements,
                               const void *data)
{
    const struct sb_saver *saver = sb_saver_of(output->destination);
    if (elements.count > 0)
        (saver->write ? saver->write : sb_output_write)(output, dataset, elements, data);
}

bool sb_output_commit(struct sb_output *output)
{
    output->writer->finish(output);
    return output->destination && sb_publish_destination(output->destination);
}

void sb_output_close(struct sb_output *output)
{
    if (output->writer->close)
        output->writer->close(output);
    free(output->unsaved);
    free(output->datasets);
    free(output);
}

char *sb_output_fingerprint(const char *path)
{
    const struct sb_writer *writer = sb_writer_for(path);
    return writer->read_attribute ? writer->read_attribute(path, "fingerprint") : NULL;
}
