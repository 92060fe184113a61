// Lays the tables out as lines of clean text, for a terminal or a pipe.
#ifndef TOP_PAGE_H
#define TOP_PAGE_H

#include "top/tables.h"
#include "top/tail.h"

enum line_style { STYLE_PLAIN, STYLE_STRONG, STYLE_HEAD, STYLE_CURSOR };

struct line {
    char *text; // no wider than the page
    enum line_style style;
};

// What the page says about the log.
struct status {
    const char *subject; // the log's path, or "pid 12"
    const char *remarks; // prof-run's, with a line for each; or NULL
    enum log_phase phase;
    unsigned read_percent;
    bool is_recording, is_wall, is_cut_short, has_failed_writer;
    bool is_attached, may_lack_kernel_time;
};

// Starts zeroed but for the first three.
struct page {
    uint32_t columns, rows;
    bool is_interactive;
    ARRAY(struct line) lines;
};

// Also moves the view's cursors to where their rows now are.
void page_fill(struct page *page, const struct status *status, const struct snapshot *snapshot,
               const struct tables *tables, struct view *view);
void page_deinit(struct page *page);

#endif
