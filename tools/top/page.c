#include "top/page.h"

#include <stdio.h>
#include <string.h>

#include "base/shorten.h"
#include "base/utf8.h"
#include "top/keys.h"

enum {
    // On a narrower page, these columns go.
    LEAST_COLUMNS_FOR_TOTAL = 36,
    LEAST_COLUMNS_FOR_TIME = 50,
    LEAST_COLUMNS_FOR_PLACE = 66,
    LEAST_ROWS_FOR_BOTH_PANES = 10,
    MOST_NOTES_ON_A_TERMINAL = 2,
};

#define NOTED_SHARE 0.2
#define CUT_MARK "..."

// The text is not interned, since most lines are never seen again.
PRINTF_LIKE(3)
static void add_line(struct page *page, enum line_style style, const char *format, ...) {
    if (page->lines.count >= page->rows)
        return;
    char *raw;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&raw, format, arguments);
    va_end(arguments);
    if (length < 0)
        fail("out of memory");
    char *text = allocate(UTF8_CLEAN_BYTES((size_t)length) + strlen(CUT_MARK), 1);
    utf8_clean(raw, (size_t)length, text);
    free(raw);
    size_t end = strlen(text);
    while (end > 0 && text[end - 1] == ' ')
        text[--end] = '\0';
    if (columns_of(text) > page->columns) { // a figure must not pass for a shorter one
        const char *mark = page->columns > 2 * strlen(CUT_MARK) ? CUT_MARK : "";
        end = bytes_within(text, page->columns - strlen(mark));
        memcpy(text + end, mark, strlen(mark) + 1);
    }
    ARRAY_PUSH(&page->lines, {text, style});
}

static uint32_t rows_left(const struct page *page) {
    return (uint32_t)excess(page->rows, page->lines.count + page->is_interactive);
}

static uint64_t span_ns(const struct snapshot *snapshot) {
    return snapshot->span.end_at_ns - snapshot->span.start_at_ns;
}

static void add_title(struct page *page, const struct status *status,
                      const struct snapshot *snapshot, const struct view *view) {
    const char *state = view->is_paused                ? "Paused"
                        : status->phase == PHASE_ENDED ? "Ended"
                        : status->is_recording         ? "Live"
                                                       : "Not recording";
    const char *subject = (status->is_attached ? shorten_end : shorten_start)(
        text_from(status->subject), page->columns / 3);
    size_t room = (size_t)excess(page->columns, strlen(state) + columns_of(subject) + 4);
    add_line(page, STYLE_STRONG, "%s: %s  %s", state, subject,
             shorten_end(profile_title(snapshot->source), room));
}

static void add_summary(struct page *page, const struct status *status,
                        const struct snapshot *snapshot) {
    uint64_t weight = snapshot->profile.weight;
    const char *last = status->phase == PHASE_ENDED ? "Its last" : "Last";
    if (weight == 0) {
        add_line(page, STYLE_PLAIN, "%s %s: no time was recorded", last,
                 text_duration(span_ns(snapshot)));
        return;
    }
    add_line(page, STYLE_PLAIN, "%s %s: %s of CPU time (%.0f%% of a CPU)%s%s", last,
             text_duration(span_ns(snapshot)), text_duration(snapshot->cpu_ns),
             100 * share_of(snapshot->cpu_ns, span_ns(snapshot)),
             status->is_wall ? ", and waiting for " : "",
             status->is_wall ? text_duration(snapshot->waiting_ns) : "");
    add_line(page, STYLE_PLAIN, "%s sample%s; %s lost, %s not sampled, %s in cut stacks",
             text_quantity(snapshot->sample_count), snapshot->sample_count == 1 ? "" : "s",
             text_percent(snapshot->lost_ns, weight),
             text_percent(snapshot->not_sampled_ns, weight),
             text_percent(snapshot->truncated_ns, weight));
}

// The gravest come first.
static text_array list_notes(const struct status *status, const struct snapshot *snapshot) {
    text_array notes = {0};
    if (status->has_failed_writer)
        ARRAY_PUSH(&notes, "the log could not be written in full, so samples may be missing");
    if (snapshot->has_gap || status->is_cut_short)
        ARRAY_PUSH(&notes, "a part of the log is damaged or missing");
    for (const char *line = status->remarks; line && *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        ARRAY_PUSH(&notes, text_from_bytes(line, length));
        line += length;
    }
    ARRAY_FOR_EACH(notice, &snapshot->source->notices)
        ARRAY_PUSH(&notes, notice->text);
    ARRAY_FOR_EACH(warning, &snapshot->source->warnings)
        ARRAY_PUSH(&notes, *warning);
    if (share_of(snapshot->children_ns, snapshot->cpu_ns) > NOTED_SHARE)
        ARRAY_PUSH(&notes, "[not sampled] includes child processes that were never recorded");
    if (status->may_lack_kernel_time &&
        share_of(snapshot->not_sampled_ns - snapshot->children_ns, snapshot->cpu_ns) > NOTED_SHARE)
        ARRAY_PUSH(&notes,
                   "[not sampled] may be time in the kernel; sudo or --clock timer shows it");
    if (share_of(snapshot->unnamed_ns, snapshot->profile.weight) > NOTED_SHARE)
        ARRAY_PUSH(&notes,
                   "rows such as NAME+0x1a40 are code without symbols; Enter shows who calls it");
    return notes;
}

static void add_notes(struct page *page, const struct status *status,
                      const struct snapshot *snapshot) {
    text_array notes = list_notes(status, snapshot);
    uint64_t count = lesser(notes.count, excess(rows_left(page), LEAST_ROWS_FOR_BOTH_PANES));
    if (page->is_interactive)
        count = lesser(count, MOST_NOTES_ON_A_TERMINAL);
    for (uint32_t i = 0; i < count; i++) {
        const char *more = i + 1 < count || count == notes.count
                               ? ""
                               : text_format(" (and %s more%s)", text_number(notes.count - count),
                                             page->is_interactive ? "; --once lists them" : "");
        add_line(page, STYLE_PLAIN, "! %s%s",
                 shorten_end(notes.items[i], (size_t)excess(page->columns, 2 + strlen(more))),
                 more);
    }
    free(notes.items);
}

struct cells {
    const char *share, *time, *total, *waiting; // the last is NULL where there is no such column
    const char *name, *place;
};

static const char *shorten_place(const char *place, size_t columns) {
    return shorten_middle(columns_of(place) > columns ? shorten_module(place) : place, columns);
}

static void add_cells(struct page *page, enum line_style style, struct cells cells,
                      size_t place_columns) {
    char figures[128];
    char *end = figures + sprintf(figures, "%6.12s ", cells.share);
    if (page->columns >= LEAST_COLUMNS_FOR_TIME)
        end += sprintf(end, "%8.20s ", cells.time);
    if (page->columns >= LEAST_COLUMNS_FOR_TOTAL)
        end += sprintf(end, "%7.12s ", cells.total);
    if (page->columns >= LEAST_COLUMNS_FOR_TIME && cells.waiting)
        end += sprintf(end, "%7.12s ", cells.waiting);
    size_t room = (size_t)excess(page->columns, (size_t)(end - figures) + 1 +
                                                    (place_columns ? place_columns + 2 : 0));
    const char *name =
        style == STYLE_HEAD ? shorten_end(cells.name, room) : shorten_name(cells.name, room);
    add_line(page, style, "%s %s%*s  %s", figures, name, (int)excess(room, columns_of(name)), "",
             place_columns ? shorten_place(cells.place, place_columns) : "");
}

static void place_cursor(struct cursor *cursor, const row_array *rows, uint32_t shown_count) {
    for (uint32_t i = 0; i < rows->count && cursor->key; i++)
        if (rows->items[i].key == cursor->key)
            cursor->row = i;
    cursor->row = (uint32_t)lesser(cursor->row, excess(rows->count, 1));
    uint64_t first = greater(lesser(cursor->first, cursor->row),
                             excess(cursor->row + 1, greater(shown_count, 1)));
    cursor->first = (uint32_t)lesser(first, excess(rows->count, shown_count));
}

struct layout {
    struct page *page;
    const struct tables *tables;
    struct view *view;
    uint64_t span_ns;
    bool is_wall;
    size_t place_columns;
};

static const char *thread_share(const struct layout *self, uint64_t ns) {
    return text_percent(lesser(ns, self->span_ns), self->span_ns);
}

static struct cells cells_of(const struct layout *self, enum pane pane, const struct row *row) {
    uint64_t weight = self->tables->weight;
    struct cells cells = {.time = text_duration(row->self_ns),
                          .total = "",
                          .waiting = self->is_wall ? "" : NULL,
                          .name = row->is_guess ? text_format("%s ?", row->name) : row->name,
                          .place = row->place};
    if (pane == PANE_THREADS) {
        cells.share = thread_share(self, row->self_ns);
        if (self->is_wall)
            cells.waiting = thread_share(self, row->total_ns - row->self_ns);
        return cells;
    }
    cells.share = text_percent(row->self_ns, weight);
    cells.total = text_percent(row->total_ns, weight);
    if (self->is_wall && row->waiting_ns > 0)
        cells.waiting = text_percent(row->waiting_ns, weight);
    return cells;
}

static struct cells head_of(const struct layout *self, enum pane pane) {
    static const char *const orders[PANE_COUNT][SORT_ORDER_COUNT] = {
        [PANE_FUNCTIONS] = {"self time", "total time", "name"},
        [PANE_THREADS] = {"CPU time", "all their time", "name"}};
    const struct view *view = self->view;
    const char *order = orders[pane][view->order], *waiting = self->is_wall ? "waiting" : NULL;
    if (pane == PANE_THREADS)
        return (struct cells){
            "CPU",
            "time",
            "",
            waiting,
            text_format("%s by %s",
                        text_counted(self->tables->rows[pane].count, "thread", "threads"), order),
            "process"};
    if (view->callee_count == 0)
        return (struct cells){
            "self", "time", "total", waiting, text_format("functions by %s", order), "where"};
    return (struct cells){
        "share",
        "time",
        "total",
        waiting ? "" : NULL,
        text_format("callers by %s", view->order == SORT_BY_SELF ? "share" : order),
        "where"};
}

static void add_pane(const struct layout *self, enum pane pane, uint32_t shown_count) {
    const row_array *rows = &self->tables->rows[pane];
    struct cursor *cursor = &self->view->cursors[pane];
    place_cursor(cursor, rows, shown_count);
    add_cells(self->page, STYLE_HEAD, head_of(self, pane), self->place_columns);
    for (uint32_t i = cursor->first; i < rows->count && i - cursor->first < shown_count; i++)
        add_cells(self->page,
                  pane == self->view->pane && i == cursor->row ? STYLE_CURSOR : STYLE_PLAIN,
                  cells_of(self, pane, &rows->items[i]), self->place_columns);
    if (rows->count > 0 || shown_count == 0)
        return;
    add_line(self->page, STYLE_PLAIN, "%s",
             pane == self->view->pane && self->view->filter[0]    ? "No row matches the filter."
             : pane == PANE_FUNCTIONS && self->view->callee_count ? "No caller in these seconds."
                                                                  : "No samples in these seconds.");
}

static void add_choices(const struct layout *self) {
    struct page *page = self->page;
    const struct view *view = self->view;
    if (view->thread.key)
        add_line(page, STYLE_STRONG, "Only the thread %s", view->thread.name);
    if (view->hides_waiting && self->is_wall)
        add_line(page, STYLE_STRONG, "Waiting time is hidden");
    const char *path = "";
    for (uint32_t i = 0; i < view->callee_count; i++)
        path = text_format("%s%s%s", path, i ? " < " : "",
                           shorten_name(view->callees[i].name, page->columns / 2));
    if (view->callee_count > 0)
        add_line(page, STYLE_STRONG, "Callers of %s",
                 shorten_start(path, (size_t)excess(page->columns, strlen("Callers of "))));
}

static void add_panes(struct layout *self) {
    struct page *page = self->page;
    bool is_on_threads = self->view->pane == PANE_THREADS;
    if (page->columns >= LEAST_COLUMNS_FOR_PLACE)
        self->place_columns = (size_t)lesser(page->columns / 4, 32);
    if (rows_left(page) >= LEAST_ROWS_FOR_BOTH_PANES) {
        add_line(page, STYLE_PLAIN, "%s", "");
        add_pane(self, PANE_THREADS,
                 (uint32_t)lesser(greater(self->tables->rows[PANE_THREADS].count, 1),
                                  rows_left(page) / (is_on_threads ? 2 : 4)));
        add_line(page, STYLE_PLAIN, "%s", "");
    } else if (is_on_threads) {
        add_pane(self, PANE_THREADS, (uint32_t)excess(rows_left(page), 1));
        return;
    }
    add_choices(self);
    add_pane(self, PANE_FUNCTIONS, (uint32_t)excess(rows_left(page), 1));
}

// As many as fit whole.
static void add_keys(struct page *page, const struct view *view, bool is_wall) {
    char keys[128];
    snprintf(keys, sizeof keys,
             "q quit  ? keys  Enter %s  Esc back  s sort  / filter  p pause  Tab %s%s",
             view->pane == PANE_THREADS ? "choose" : "callers",
             view->pane == PANE_THREADS ? "functions" : "threads", is_wall ? "  w waiting" : "");
    size_t end = (size_t)lesser(strlen(keys), page->columns);
    while (end > 0 && keys[end] && !text_starts_with(keys + end, "  "))
        end--;
    add_line(page, STYLE_PLAIN, "%.*s", (int)end, keys);
}

static void add_footer(struct page *page, const struct view *view, bool is_wall) {
    while (rows_left(page) > 0)
        add_line(page, STYLE_PLAIN, "%s", "");
    if (view->shows_help)
        add_line(page, STYLE_STRONG, "Any key goes back.");
    else if (view->is_typing)
        add_line(page, STYLE_STRONG, "Filter: %s_", view->filter);
    else if (view->filter[0])
        add_line(page, STYLE_STRONG, "Filter: %s  (Esc clears it)", view->filter);
    else
        add_keys(page, view, is_wall);
}

void page_fill(struct page *page, const struct status *status, const struct snapshot *snapshot,
               const struct tables *tables, struct view *view) {
    if (view->shows_help) {
        for (const struct key_help *help = EXPLAINED_KEYS; help->keys; help++)
            add_line(page, STYLE_PLAIN, "%-11s %s", help->keys, help->effect);
    } else if (status->phase == PHASE_CATCHING_UP) {
        add_line(page, STYLE_STRONG, "Reading (%u%%): %s", status->read_percent, status->subject);
    } else if (status->phase == PHASE_AWAITED) {
        add_line(page, STYLE_STRONG, "Waiting for a recording: %s", status->subject);
    } else {
        add_title(page, status, snapshot, view);
        if (rows_left(page) > 4)
            add_summary(page, status, snapshot);
        add_notes(page, status, snapshot);
        add_panes(&(struct layout){page, tables, view, span_ns(snapshot), status->is_wall, 0});
    }
    if (page->is_interactive)
        add_footer(page, view, status->is_wall);
}

void page_deinit(struct page *page) {
    ARRAY_FOR_EACH(line, &page->lines)
        free(line->text);
    free(page->lines.items);
}
