/* Tells SMILES from names and numbers. It knows nothing of chemistry. */
#include <string.h>

#include "src/io/molecules/molecules.h"

enum sb_likeness sb_smiles_likeness(const char *text)
{
    bool has_atom = false, is_paired = true;
    unsigned open_rings = 0;
    int64_t depth = 0;
    for (char before = '\0'; *text && *text != ' ' && *text != '\t'; before = *text++) {
        bool is_atom = strchr("[BCNOPSFIbcnops*", *text) != NULL;
        if (!is_atom && !strchr("0123456789%()=#$:/\\.-+~@<>", *text))
            return SB_NO_SMILES;
        has_atom |= is_atom;
        depth += (*text == '(') - (*text == ')');
        if (*text >= '0' && *text <= '9') {
            open_rings ^= 1U << (*text - '0');
            is_paired &= *text != before;
        }
        if (*text == '[')
            text += strcspn(text, "] \t");
        else
            text += (text[0] == 'C' && text[1] == 'l') || (text[0] == 'B' && text[1] == 'r');
        if (!*text || *text == ' ' || *text == '\t')
            return SB_NO_SMILES;
    }
    if (!has_atom)
        return SB_NO_SMILES;
    return is_paired && open_rings == 0 && depth == 0 ? SB_WELL_FORMED : SB_SMILES_LETTERS;
}
