/* The datasets of a file that has several. */
#ifndef SB_CATALOGUE_H
#define SB_CATALOGUE_H

#include "kernels/base/shape.h"
#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/element.h"

struct sb_entry {
    char *name; /* As in "regions/area". */
    struct sb_shape shape;
    enum sb_element element; /* SB_ELEMENTS unless it holds numbers that can be read. */
    int64_t text_bytes;      /* If not 0, it is a list of texts, none of which is longer. */
    bool is_unsized;         /* It has yet to be computed, and its length is not known. */
};

/* It starts zeroed, and its texts are on the heap. */
struct sb_catalogue {
    struct sb_entry *entries;
    int64_t count;
    char *main;  /* The root's attribute `main`, or NULL. */
    bool is_own; /* The file is an output of splitbox. */
};

/* Adds an entry with no type and no shape. */
static inline struct sb_entry *sb_add_entry(struct sb_catalogue *catalogue, const char *name)
{
    catalogue->entries = sb_grow(catalogue->entries, catalogue->count, sizeof *catalogue->entries);
    struct sb_entry *entry = &catalogue->entries[catalogue->count++];
    *entry = (struct sb_entry){sb_format("%s", name + (*name == '/')), .element = SB_ELEMENTS};
    return entry;
}

#endif
