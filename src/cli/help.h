/* The help texts, on standard output. */
#ifndef SB_HELP_H
#define SB_HELP_H

/* Of a command, of run, info or bench, or with NULL of the whole program. Refuses other topics. */
void sb_print_help(const char *topic);

void sb_print_version(void);

/* The names that are not commands but stand in their place, then NULL. */
extern const char *const sb_tool_names[];

#endif
