/* Rings with substituents, joined by linkers. Earlier entries of each list are the more common. The
 * strings are well formed, but take no care of valence. */
#include "src/bench/smiles.h"

#include "src/bench/separable.h"

enum { SMILES_STREAM = 4, DRAWS_FOR_ONE = 4096, MOST_RINGS = 14 };

static const char *const aromatic[] = {"c", "c", "c", "c", "c", "n", "n", "s", "o", "[nH]", "[n+]"};
static const char *const saturated[] = {"C",     "C",     "C", "N",    "O",    "[C@H]", "[C@@H]",
                                        "C(=O)", "[C@@]", "S", "[C@]", "[N+]", "P",     "[Si]"};
static const char *const linkers[] = {
    "C",   "C(=O)N",    "",          "N",      "O",        "CC",    "NC(=O)",
    "CN",  "OC",        "S(=O)(=O)", "C(=O)",  "CCN",      "/C=C/", "NC(=O)N",
    "S",   "[C@H](C)",  "C#C",       "/C=N/N", "C(=O)O",   "CCCC",  "\\C=C/",
    "N=N", "[C@@H](O)", "NC(=S)N",   "OCCO",   "P(=O)(O)", "[Se]"};
static const char *const substituents[] = {
    "C",           "F",       "Cl",     "OC",           "O",     "N",     "C(F)(F)F",   "C#N",
    "Br",          "CC",      "C(=O)O", "[N+](=O)[O-]", "C(C)C", "N(C)C", "S(C)(=O)=O", "I",
    "C(N)=O",      "CO",      "SC",     "[2H]",         "B(O)O", "[18F]", "C=O",        "[O-]",
    "N=[N+]=[N-]", "[13CH3]", "C=C"};

struct writer {
    FILE *file;
    int64_t draw;
};

/* In [0, 1). */
static double chance(struct writer *writer)
{
    return (1 + sb_random_at(SMILES_STREAM, writer->draw++)) / 2;
}

static void put_one_of(struct writer *writer, const char *const *choices, int count)
{
    double first = chance(writer);
    fputs(choices[(int)(first * chance(writer) * count)], writer->file);
}

static void put_ring(struct writer *writer, int number)
{
    bool is_aromatic = chance(writer) < 0.7;
    int size = chance(writer) < 0.7 ? 6 : 5, fused_at = chance(writer) < 0.25 ? 2 : -1;
    for (int atom = 0; atom < size; atom++) {
        put_one_of(writer, is_aromatic ? aromatic : saturated,
                   is_aromatic ? SB_LENGTH(aromatic) : SB_LENGTH(saturated));
        if (atom == 0 || atom == size - 1) {
            fprintf(writer->file, "%d", number);
        } else if (atom == fused_at) {
            fputs(is_aromatic ? "9ccccc9" : "9CCC9", writer->file);
        } else if (chance(writer) < 0.2) {
            fputc('(', writer->file);
            put_one_of(writer, substituents, SB_LENGTH(substituents));
            fputc(')', writer->file);
        }
    }
}

void sb_write_random_smiles(FILE *file, struct sb_range molecules)
{
    for (int64_t index = molecules.first; index < molecules.first + molecules.count; index++) {
        struct writer writer = {file, index * DRAWS_FOR_ONE};
        for (int ring = 0;
             ring < MOST_RINGS && (ring == 0 || chance(&writer) < (ring < 2 ? 0.92 : 0.45));
             ring++) {
            put_one_of(&writer, linkers, SB_LENGTH(linkers));
            put_ring(&writer, 1 + ring % 8);
        }
        put_one_of(&writer, substituents, SB_LENGTH(substituents));
        fputc('\n', file);
    }
}
