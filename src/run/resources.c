#include "src/run/resources.h"

#include "src/base/world.h"
#include "src/io/held/held.h"

void sb_claim_host_memory(struct sb_resources *resources, int64_t bytes, const char *what)
{
    resources->host_bytes_taken += bytes;
    if (resources->host_bytes_taken > resources->host_bytes)
        sb_refuse("--host-memory: holding %s needs %s, and a rank has %s", what,
                  sb_bytes_text(resources->host_bytes_taken).text,
                  sb_bytes_text(resources->host_bytes).text);
    sb_fit_held(
        (struct sb_tier_bytes){{INT64_MAX, resources->host_bytes - resources->host_bytes_taken}});
    sb_agree();
}
