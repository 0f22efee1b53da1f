#include "src/methods/lingo/features.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/base/world.h"

enum { PIECE = 4, FIRST_ROOM = 1024 };

/* A place in an open hash table; free while its piece is 0. */
struct sb_feature_entry {
    uint32_t piece;
    int32_t first;    /* The feature of its first occurrence. */
    int32_t latest;   /* That of its last so far in... */
    int64_t molecule; /* ...this one. */
};

void sb_dictionary_free(struct sb_dictionary *dictionary)
{
    free(dictionary->entries);
    free(dictionary->next_repeat);
}

int64_t sb_dictionary_bytes(const struct sb_dictionary *dictionary)
{
    return dictionary->room * (int64_t)sizeof(struct sb_feature_entry) +
           2 * (int64_t)sizeof(int32_t) * dictionary->features;
}

void sb_broadcast_dictionary(struct sb_dictionary *dictionary)
{
    struct sb_dictionary sent = *dictionary;
    sb_broadcast(&sent, sizeof sent);
    int64_t entries_bytes = sent.room * (int64_t)sizeof *sent.entries;
    int64_t repeats_bytes = (sent.features + INT64_C(1)) * (int64_t)sizeof *sent.next_repeat;
    sent.entries = sb_reallocate(dictionary->entries, entries_bytes);
    sent.next_repeat = sb_reallocate(dictionary->next_repeat, repeats_bytes);
    sent.next_repeat[0] = 0;
    *dictionary = sent;
    sb_broadcast(dictionary->entries, entries_bytes);
    sb_broadcast(dictionary->next_repeat, repeats_bytes);
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

int sb_normalise_smiles(const char *smiles, char *normal)
{
    int length = 0;
    for (bool in_brackets = false; *smiles; smiles++) {
        in_brackets = *smiles == '[' || (in_brackets && *smiles != ']');
        normal[length++] = (char)(!in_brackets && is_digit(*smiles) ? '0' : *smiles);
        if (!in_brackets && smiles[0] == '%' && is_digit(smiles[1]) && is_digit(smiles[2]))
            smiles++;
    }
    return (int)sb_max(0, length - PIECE + 1);
}

static struct sb_feature_entry *place_of(const struct sb_dictionary *dictionary, uint32_t piece)
{
    uint64_t place = piece * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    for (;; place++) {
        struct sb_feature_entry *entry = &dictionary->entries[place & (dictionary->room - 1)];
        if (entry->piece == piece || entry->piece == 0)
            return entry;
    }
}

static void make_room(struct sb_dictionary *dictionary, int pieces)
{
    while (2 * (dictionary->pieces + pieces) >= dictionary->room) {
        struct sb_dictionary old = *dictionary;
        dictionary->room = sb_max(FIRST_ROOM, 2 * old.room);
        dictionary->entries = sb_allocate(dictionary->room * (int64_t)sizeof *old.entries);
        for (int64_t i = 0; i < old.room; i++) {
            if (old.entries[i].piece)
                *place_of(dictionary, old.entries[i].piece) = old.entries[i];
        }
        free(old.entries);
    }
}

static int32_t new_feature(struct sb_dictionary *dictionary)
{
    if (dictionary->features == INT32_MAX - 1)
        sb_refuse("lingo: the queries have more than 2^31 different substrings of four characters; "
                  "split their file");
    int64_t feature = ++dictionary->features;
    if ((feature & (feature - 1)) == 0)
        dictionary->next_repeat =
            sb_reallocate(dictionary->next_repeat, 2 * feature * (int64_t)sizeof(int32_t));
    dictionary->next_repeat[feature] = 0;
    return (int32_t)feature;
}

/* 0 if it is not known. */
static int32_t next_occurrence(struct sb_dictionary *dictionary, uint32_t piece, bool learns)
{
    struct sb_feature_entry *entry = place_of(dictionary, piece);
    if (entry->piece == 0 && !learns)
        return 0;
    if (entry->piece == 0) {
        *entry = (struct sb_feature_entry){piece, new_feature(dictionary)};
        dictionary->pieces++;
    }
    if (entry->molecule != dictionary->molecules) {
        entry->molecule = dictionary->molecules;
        return entry->latest = entry->first;
    }
    int32_t feature = dictionary->next_repeat[entry->latest];
    if (!feature && learns) {
        feature = new_feature(dictionary);
        dictionary->next_repeat[entry->latest] = feature;
    }
    entry->latest = feature ? feature : entry->latest;
    return feature;
}

int sb_list_features(struct sb_dictionary *dictionary, const char *normal, int pieces, bool learns,
                     int32_t *features)
{
    make_room(dictionary, learns ? pieces : 0);
    dictionary->molecules++;
    int listed = 0;
    for (int i = 0; i < pieces; i++) {
        uint32_t piece = 0;
        memcpy(&piece, normal + i, PIECE);
        features[listed] = next_occurrence(dictionary, piece, learns);
        listed += features[listed] != 0;
    }
    return listed;
}
