/* Recognises the TIFF files of microscopes and scanners. Of their descriptions, only ScanImage's is
 * used to arrange the planes. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/error.h"
#include "src/io/base/foreign.h"
#include "src/io/images/description.h"

#define OF_PAGES "whose channels, slices and series are not followed: each page is read as a frame"

/* A format is told by a vendor tag, or else by words in the description or the software's name. */
static const struct vendor {
    enum sb_vendor_tag tag;
    const char *words, *name;
    const char *neglect; /* NULL if only the order of its pages is not followed. */
} vendors[] = {
    {SB_FLUOVIEW, .name = "Olympus FluoView"},
    {SB_OLYMPUS_SIS, .name = "Olympus SIS"},
    {SB_NDPI, .name = "Hamamatsu NDPI"},
    {SB_MICRO_MANAGER, .name = "Micro-Manager"},
    {SB_MD_GEL, .name = "Molecular Dynamics GEL", "whose scale is not applied"},
    {SB_DNG, .name = "DNG", "whose colour filters and levels are not applied"},
    {SB_VENDOR_TAGS, "Aperio ", "Aperio SVS"},
    {SB_VENDOR_TAGS, "PerkinElmer-QPI", "PerkinElmer QPTIFF"},
    {SB_VENDOR_TAGS, "</scn>", "Leica SCN"},
    {SB_VENDOR_TAGS, "Philips DP", "Philips"},
    {SB_VENDOR_TAGS, "ScanOutputManager", "Ventana BIF"},
    {SB_VENDOR_TAGS, "<PlaneInfo>", "MetaMorph MetaSeries"},
};

/* What follows `key` and an equals sign, in either text; or NULL. */
static const char *setting(const struct sb_page_run *file, const char *key)
{
    const char *const texts[] = {file->software, file->description};
    for (int i = 0; i < SB_LENGTH(texts); i++) {
        for (const char *at = texts[i]; (at = strstr(at, key));) {
            at += strlen(key);
            at += strspn(at, " ");
            if (*at == '=')
                return at + 1 + strspn(at + 1, " ");
        }
    }
    return NULL;
}

/* Of "1", "[1;2]" or "[1 2]". */
static int64_t count_numbers(const char *list)
{
    int64_t count = 0;
    for (const char *at = list; *at && *at != '\n' && *at != '\r'; at++)
        count += isdigit((unsigned char)at[0]) && !isdigit((unsigned char)at[1]);
    return count;
}

/* 0 if the file is not ScanImage's. Each of its generations has another key. */
static int64_t scanimage_channels(const struct sb_page_run *file)
{
    const char *list = setting(file, ".hChannels.channelSave");
    list = list ? list : setting(file, ".channelsSave");
    const char *count = setting(file, "state.acq.numberOfChannelsSave");
    return list ? count_numbers(list) : count ? sb_clamp(strtoll(count, NULL, 10), 0, 64) : 0;
}

static int64_t scanimage_slices(const struct sb_page_run *file)
{
    const char *const keys[] = {".actualNumSlices", ".numSlices", ".stackNumSlices",
                                ".numberOfZSlices"};
    const char *enabled = setting(file, ".hStackManager.enable"), *slices = NULL;
    for (int i = 0; i < SB_LENGTH(keys) && !slices; i++)
        slices = setting(file, keys[i]);
    return slices && !(enabled && *enabled == 'f') ? strtoll(slices, NULL, 10) : 1;
}

static struct sb_hyperstack parse_scanimage(const struct sb_page_run *file, int64_t channels)
{
    if (file->pages % channels != 0)
        sb_refuse("%s: has %s, which cannot be divided evenly among the %" PRId64
                  " channels that ScanImage has saved",
                  file->path, sb_count_text(file->pages, "page").text, channels);
    struct sb_hyperstack stack = {"ScanImage TIFF", "CZT", {channels, 1, file->pages / channels}};
    int64_t slices = scanimage_slices(file);
    if (slices > 1)
        stack.warning = sb_format("is a ScanImage stack of %" PRId64 " slices, which are read as "
                                  "frames, in the order in which they were recorded",
                                  slices);
    return stack;
}

static bool is_from(const struct sb_page_run *file, const struct vendor *vendor)
{
    if (!vendor->words)
        return file->vendor_tags[vendor->tag].count > 0;
    return strstr(file->description, vendor->words) || strstr(file->software, vendor->words);
}

struct sb_hyperstack sb_parse_vendor(const struct sb_page_run *file)
{
    int64_t channels = scanimage_channels(file);
    if (channels > 0)
        return parse_scanimage(file, channels);
    struct sb_hyperstack stack = sb_plain_stack("TIFF", file->pages);
    for (int i = 0; i < SB_LENGTH(vendors) && !stack.warning; i++) {
        const struct vendor *vendor = &vendors[i];
        if (is_from(file, vendor) && (vendor->neglect || file->pages > 1))
            stack.warning =
                sb_format("is in the format %s, %s; to have that done, " SB_CONVERT_TO_OME,
                          vendor->name, vendor->neglect ? vendor->neglect : OF_PAGES);
    }
    if (!stack.warning && file->vendor_tags[SB_GDAL_NO_DATA].count)
        stack.warning = sb_format("has GDAL's value for no data, which is read as a number");
    return stack;
}
