#include "src/cli/progress.h"

#include <math.h>
#include <unistd.h>

#include "kernels/base/text.h"

static const double TERMINAL_SECONDS = 0.2, LOG_SECONDS = 30;
static const char FULL_BAR[] = "##############################";

struct sb_progress sb_progress_start(FILE *out, const char *title, double total_bytes, double now)
{
    return (struct sb_progress){
        .out = out,
        .is_terminal = isatty(fileno(out)),
        .title = title,
        .total_bytes = total_bytes,
        .started = now,
        .shown = now,
    };
}

void sb_progress_add(struct sb_progress *progress, double bytes, double now)
{
    progress->done_bytes = fmin(progress->done_bytes + bytes, progress->total_bytes);
    double interval = progress->is_terminal ? TERMINAL_SECONDS : LOG_SECONDS;
    if (!progress->out || now - progress->shown < interval || progress->done_bytes == 0)
        return;
    progress->shown = now;

    double fraction = progress->done_bytes / progress->total_bytes;
    double rate = progress->done_bytes / (now - progress->started);
    long left = lround((progress->total_bytes - progress->done_bytes) / rate);
    struct sb_text figures = {""};
    sb_append(&figures, "%3d%%, %s/s, %ld:%02ld left", (int)(100 * fraction),
              sb_bytes_text((int64_t)rate).text, left / 60, left % 60);

    if (progress->is_terminal) {
        int width = sizeof FULL_BAR - 1;
        fprintf(progress->out, "\r%s [%-*.*s] %s\033[K", progress->title, width,
                (int)(fraction * width), FULL_BAR, figures.text);
        progress->has_bar = true;
    } else {
        fprintf(progress->out, "%s: %s\n", progress->title, figures.text);
    }
}

void sb_progress_end(struct sb_progress *progress)
{
    if (progress->has_bar)
        fputs("\r\033[K", progress->out);
    *progress = (struct sb_progress){0};
}
