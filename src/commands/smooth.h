/* What smooth shares with its benchmark. */
#ifndef SB_COMMANDS_SMOOTH_H
#define SB_COMMANDS_SMOOTH_H

struct sb_smooth_options {
    double sigma;
};

#endif
