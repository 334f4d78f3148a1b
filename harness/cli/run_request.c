#include "cli/run_request.h"

#include "base/text.h"
#include "cli/commands.h"
#include "results/load.h"
#include "results/shards.h"

enum {
    MAX_RETRIES = 100,
    MAX_REPEAT = 1000 * 1000
};

static bool read_retries(const char *value, void *field, GError **error)
{
    RunOptions *run = field;
    const bool is_valid = text_parse_count(value, 0, MAX_RETRIES, &run->retries, error);

    run->error_retries = run->retries;
    return is_valid;
}

static bool read_repeat(const char *value, void *field, GError **error)
{
    return text_parse_count(value, 1, MAX_REPEAT, field, error);
}

static bool read_shard(const char *value, void *field, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(value, "/", 0);
    Shard *shard = field;

    return (g_strv_length(parts) == 2 &&
            text_parse_count(parts[1], 1, MAX_SHARDS, &shard->count, NULL) &&
            text_parse_count(parts[0], 1, shard->count, &shard->index, NULL)) ||
           fail(error, ERROR_USAGE, "'%s' is not I/N with I from 1 to N, and N at most %d", value,
                MAX_SHARDS);
}

static bool parse(char **arguments, RunRequest *request, GError **error)
{
    RunOptions *run = &request->run;
    const Option options[] = {
        OPTION_TARGETS(&request->targets, "where to run; 'archrig targets' lists them"),
        {"jobs", 'j', "N", "compilers, and guests on each host (default: one for each core)",
         option_count, &request->slots, false},
        {"timeout", 0, "SECONDS", "the limit for every case (default: its own, or 30)",
         option_seconds, &run->overrides.timeout, true},
        {"protocol", 0, "NAME", "judge by tap, by exit status, or auto", option_protocol,
         &run->protocol, true},
        {"cflags", 0, "FLAGS", "more flags for compiling sources, such as -static", option_words,
         &request->cflags, true},
        OPTIONS_MACHINE(&run->overrides),
        {"results", 0, "DIR", "a new or empty directory (default: under results/)", option_text,
         &run->results_directory, false},
        OPTION_FORMAT(&request->format),
        OPTION_CONNECT(&request->uris, "run on this libvirt host; may be repeated"),
        OPTION_FARM(&request->farm_file),
        {"baseline", 0, "RESULTS", "fail only for what is worse than in these results", option_list,
         &request->baselines, false},
        {"retries", 0, "N", "try a failure again on a fresh guest (default: errors, once)",
         read_retries, run, false},
        {"allow-flaky", 0, NULL, "accept a pass after a failure", option_flag, &run->allows_flaky,
         false},
        {"repeat", 0, "N", "run each case N times", read_repeat, &run->repeat, false},
        {"fail-fast", 0, NULL, "start nothing more after the first failure", option_flag,
         &run->fails_fast, false},
        {"rerun-failed", 0, NULL, "run only what failed or did not finish in results/latest",
         option_flag, &request->reruns_latest, false},
        {"rerun-from", 0, "RESULTS", "the same for another run", option_text, &request->rerun_of,
         false},
        {"shard", 0, "I/N", "run the I-th of N parts; 'archrig report' merges them", read_shard,
         &request->shard, false},
        {"list", 0, NULL, "print each target and case, and run nothing", option_flag,
         &request->is_listing, false},
        {"gdb", 0, NULL, "then open gdb on the first program that hung or crashed", option_flag,
         &request->wants_gdb, false},
        {"bisect", 0, NULL, "exit with 125 if this commit cannot be tested", option_flag,
         &request->is_bisecting, false},
        {"keep", 0, "N", "afterwards, remove all but the newest N runs from results/", option_count,
         &request->kept_runs, false},
        {0},
    };

    *run = (RunOptions){.protocol = -1, .error_retries = 1, .repeat = 1};
    if (!options_parse(&command_run, options, arguments, false, &request->parsed, error))
        return false;
    run->jobs = request->slots ? request->slots : g_get_num_processors();
    run->cflags = (const char *const *)request->cflags;
    run->rerun_options = (const char *const *)request->parsed.repeated;
    return run->retries == 0 || run->repeat == 1 ||
           fail(error, ERROR_USAGE, "--repeat and --retries cannot be combined");
}

static GStrv texts_of(const Json *list)
{
    GStrv texts = g_new0(char *, json_length(list) + 1);

    for (size_t i = 0; i < json_length(list); i++)
        texts[i] = g_strdup(json_text_at(list, i));
    return texts;
}

static bool recall(char **arguments, const Json *earlier, RunRequest *request, GError **error)
{
    const Json *selection = json_get(json_at(json_get(earlier, "runs"), 0), "selection");
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, NULL, TRUE);

    run_request_clear(request);
    request->failed_cells = plan_failed_cells(earlier);
    request->earlier_options = texts_of(json_get(selection, "options"));
    g_ptr_array_add(words, *arguments);
    for (GStrv word = request->earlier_options; *word; word++)
        g_ptr_array_add(words, *word);
    while (*++arguments)
        g_ptr_array_add(words, *arguments);
    if (!parse((char **)words->pdata, request, error))
        return false;
    if (!request->targets && json_length(json_get(selection, "targets")) > 0)
        request->targets = texts_of(json_get(selection, "targets"));
    if (!request->parsed.operands[0]) {
        g_strfreev(request->parsed.operands);
        request->parsed.operands = texts_of(json_get(selection, "arguments"));
    }
    return true;
}

bool run_request_read(char **arguments, RunRequest *request, GError **error)
{
    if (!parse(arguments, request, error))
        return false;
    if (!request->rerun_of && !request->reruns_latest)
        return true;
    g_autoptr(Json) earlier =
        results_load(request->rerun_of ? request->rerun_of : RESULTS_LATEST, error);

    return earlier && recall(arguments, earlier, request, error);
}

void run_request_clear(RunRequest *request)
{
    parsed_clear(&request->parsed);
    g_strfreev(request->targets);
    g_strfreev(request->cflags);
    g_strfreev(request->baselines);
    g_strfreev(request->uris);
    g_strfreev(request->earlier_options);
    g_clear_pointer(&request->failed_cells, g_hash_table_unref);
    *request = (RunRequest){0};
}
