#include "src/commands/perturb/input.h"

#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"
#include "src/commands/shared/universe.h"
#include "src/io/array_file.h"
#include "src/run/array/arrays.h"
#include "src/run/inputs.h"

static void require_field(const char *path, enum sb_ics_field field)
{
    if (!sb_file_has_array(path, sb_ics_field_names[field]))
        sb_refuse("%s: has no /%s; make it with 'splitbox ics%s' and without --fields", path,
                  sb_ics_field_names[field], field >= SB_SECOND_ORDER ? " --lpt 2" : "");
}

void sb_check_ics_file(const char *path)
{
    require_field(path, SB_HIRES_DENSITY);
    for (int axis = 0; axis < 3; axis++)
        require_field(path, SB_FIRST_ORDER + axis);
}

static void open_field(struct sb_ics_input *file, const char *path, enum sb_ics_field field,
                       int64_t cells[3])
{
    require_field(path, field);
    char *location = sb_format("%s:/%s", path, sb_ics_field_names[field]);
    sb_own(&file->job->owner, location, free);
    sb_agree();
    struct sb_input *input = file->fields[field] = sb_open_named_input(file->job, location, NULL);
    sb_require_real(file->job, input);

    const struct sb_shape *shape = sb_input_shape(input);
    for (int axis = 0; axis < 3; axis++) {
        if (shape->axes != 3 || (cells[axis] && cells[axis] != shape->length[axis]) ||
            shape->length[axis] > SB_LONGEST_BOX_SIDE)
            sb_refuse("%s: is %s, which does not suit the other fields; perturb needs 3-D fields "
                      "that have one shape at each resolution",
                      location, sb_shape_text(shape).text);
        cells[axis] = shape->length[axis];
    }
}

struct sb_particles sb_open_particles(struct sb_ics_input *file, int64_t lpt)
{
    struct sb_job *job = file->job;
    struct sb_location location = sb_locate(job->step->inputs[0]);
    const char *path = location.path;
    sb_own(&job->owner, location.path, free);
    if (location.dataset)
        sb_refuse("%s: perturb takes the whole file; leave out ':%s'", path, location.dataset);

    struct sb_particles particles = {0};
    open_field(file, path, SB_HIRES_DENSITY, particles.hires);
    if (!lpt)
        lpt = sb_true_on_all(sb_file_has_array(path, sb_ics_field_names[SB_SECOND_ORDER])) ? 2 : 1;
    particles.second_order = lpt == 2;
    for (int i = 0; i < 3 * lpt; i++)
        open_field(file, path, SB_FIRST_ORDER + i, particles.lowres);
    const int64_t *hires = particles.hires, *lowres = particles.lowres;
    if (lowres[0] > hires[0] || hires[1] * lowres[0] != lowres[1] * hires[0] ||
        hires[2] * lowres[0] != lowres[2] * hires[0])
        sb_refuse("%s: its low-resolution fields must be coarser than its high-resolution fields "
                  "by the same ratio on all axes",
                  path);

    sb_read_universe(file->fields[SB_HIRES_DENSITY], &particles.box_len, &particles.cosmology);
    return particles;
}

static bool read_block(void *context, enum sb_ics_field field, struct sb_transfer *load,
                       struct sb_block *block)
{
    const struct sb_ics_input *file = context;
    return sb_read_next_block(&file->job->report, load, file->fields[field],
                              (struct sb_number){SB_SINGLE}, 1.0 / file->job->world->ranks, block);
}

void sb_read_particles(struct sb_ics_input *file, struct sb_perturb *perturb)
{
    sb_load_particles(perturb, (struct sb_particle_source){read_block, file});
}
