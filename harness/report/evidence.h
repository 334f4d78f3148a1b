/* A diagnosis as plain text. Every line is indented, and safe for a terminal. */
#pragma once

#include "base/json.h"

/* All below the summary: the loop or the fault, then the stacks. `is_brief` bounds its length. */
void evidence_write(const Json *diagnosis, bool is_brief, GString *out);

/* Threads with the same stack are shown once. */
void evidence_write_threads(const Json *threads, bool is_brief, GString *out);

/* The parts, for a format that lays them out itself. A group is an array of threads. */
GPtrArray *evidence_group_threads(const Json *threads);
void evidence_write_thread_heading(const Json *thread, GString *out);
char *evidence_frame_name(const Json *frame);
char *evidence_frame_place(const Json *frame);
void evidence_write_elision(const Json *frame, int indent, GString *out);
void evidence_write_registers(Json *registers, GString *out);

/* The command that opens the core in `directory`, or NULL if the diagnosis has none. */
char *evidence_gdb_command(const Json *diagnosis, const char *directory);

/* Appends formatted text, made printable, as one line after `indent` spaces. */
void evidence_line(GString *out, int indent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for each line of a text. */
void evidence_block(GString *out, int indent, const char *text);
