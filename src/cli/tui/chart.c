#include "chart.h"

#include <math.h>

#define MAX_BARS 512
#define STEPS_PER_LINE 8
#define AXIS_LABEL_WIDTH 14
#define HEAP_SCALE_WIDTH 10

struct bars {
    int count;
    double values[MAX_BARS];
    enum style styles[MAX_BARS];
};

static const char *block(int steps) {
    static const char *const unicode[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ascii[] = {" ", "_", ".", ".", ":", ":", "=", "#", "#"};
    steps = steps < 0 ? 0 : steps > STEPS_PER_LINE ? STEPS_PER_LINE : steps;
    return glyph(unicode[steps], ascii[steps]);
}

// Anything above 0 is visible, since the rare call is often the one that matters.
static int steps_of(double value, double most, int steps) {
    return value > 0 ? (int)fmax(1, round(value / most * steps)) : 0;
}

void chart_sparkline(struct pen *pen, int width, const float *values, size_t count) {
    size_t first = count > (size_t)width ? count - (size_t)width : 0;
    double most = 0;
    for (size_t i = first; i < count; i++)
        most = fmax(most, values[i]);
    pen_fill(pen, pen->x + width - (int)(count - first), STYLE_PLAIN, " ");
    // One step short of a full block keeps neighbouring rows apart.
    for (size_t i = first; i < count; i++)
        pen_text(pen, STYLE_GOOD, block(steps_of(values[i], most, STEPS_PER_LINE - 1)));
}

static double tallest(const struct bars *bars) {
    double most = 0;
    for (int i = 0; i < bars->count; i++)
        most = fmax(most, bars->values[i]);
    return most;
}

static void draw_bars_line(struct pen *pen, const struct bars *bars, int line, int height) {
    double most = tallest(bars);
    for (int i = 0; i < bars->count; i++) {
        int steps = steps_of(bars->values[i], most, height * STEPS_PER_LINE);
        pen_text(pen, bars->styles[i], block(steps - (height - 1 - line) * STEPS_PER_LINE));
    }
}

struct log_axis {
    double low, span;
    int columns;
};

static double axis_column(const struct log_axis *axis, double value) {
    return fmin(fmax((log1p(value) - axis->low) / axis->span, 0), 1) * axis->columns;
}

static double axis_value(const struct log_axis *axis, int column) {
    return round(expm1(axis->low + axis->span * column / axis->columns));
}

// A bucket that is wider than a column is shared among the columns that it covers.
static void spread_bucket(struct bars *bars, const struct log_axis *axis,
                          const struct ebprof_bucket *bucket) {
    double from = axis_column(axis, (double)ebprof_bucket_floor(bucket->index));
    double to = axis_column(axis, (double)ebprof_bucket_floor(bucket->index + 1));
    for (int i = (int)from; i < to && from < to; i++)
        bars->values[i] += (double)bucket->count * (fmin(to, i + 1) - fmax(from, i)) / (to - from);
}

void chart_histogram(struct sheet *sheet, int height, const struct ebprof_histogram *histogram,
                     enum unit unit) {
    if (histogram->count == 0 || height < 2 || sheet->width < 1)
        return;
    struct bars bars = {.count = sheet->width < MAX_BARS ? sheet->width : MAX_BARS};
    struct log_axis axis = {.low = log1p((double)histogram->min), .columns = bars.count};
    axis.span = fmax(log1p((double)histogram->max + 1) - axis.low, M_LN2);
    for (size_t i = 0; i < histogram->buckets.count; i++)
        spread_bucket(&bars, &axis, &histogram->buckets.items[i]);

    double median = axis_column(&axis, (double)ebprof_histogram_quantile(histogram, 0.5));
    double p99 = axis_column(&axis, (double)ebprof_histogram_quantile(histogram, 0.99));
    for (int i = 0; i < bars.count; i++)
        bars.styles[i] = i <= median ? STYLE_GOOD : i <= p99 ? STYLE_WARNING : STYLE_BAD;
    for (int line = 0; line < height - 1; line++) {
        struct pen pen = sheet_line(sheet);
        draw_bars_line(&pen, &bars, line, height - 1);
    }

    struct pen pen = sheet_line(sheet);
    for (int i = 0; i + 9 <= bars.count; i += AXIS_LABEL_WIDTH) {
        pen_text(&pen, STYLE_FAINT, glyph("└", "|"));
        pen_left(&pen, AXIS_LABEL_WIDTH - 1, STYLE_FAINT,
                 format_value(unit, axis_value(&axis, i)).text);
    }
}

static int time_column(uint64_t at_ns, uint64_t end_ns, int columns) {
    return (int)fmin((double)at_ns / fmax((double)end_ns, 1) * columns, columns - 1);
}

void chart_heap(struct sheet *sheet, int height, const struct ebprof_profile *profile) {
    const struct ebprof_heap *heap = profile->heap;
    struct bars bars = {.count = (int)fmin(sheet->width - HEAP_SCALE_WIDTH, MAX_BARS)};
    if (heap->timeline.count == 0 || height < 2 || bars.count < 1)
        return;
    uint64_t end_ns = heap->timeline.items[heap->timeline.count - 1]->at_ns;
    for (size_t i = 0, from = 0; i < heap->timeline.count; i++) {
        const struct ebprof_heap_point *point = heap->timeline.items[i];
        size_t to = (size_t)time_column(point->at_ns, end_ns, bars.count);
        for (size_t column = from; column <= to; column++) {
            bars.values[column] = fmax(bars.values[column], (double)point->live_bytes);
            bars.styles[column] = STYLE_ACCENT;
        }
        from = to;
    }
    for (int line = 0; line < height - 1; line++) {
        struct pen pen = sheet_line(sheet);
        pen_left(&pen, HEAP_SCALE_WIDTH, STYLE_FAINT,
                 line == 0 ? format_value(UNIT_BYTES, tallest(&bars)).text : "");
        draw_bars_line(&pen, &bars, line, height - 1);
    }

    struct pen pen = sheet_line(sheet);
    pen_left(&pen, HEAP_SCALE_WIDTH, STYLE_FAINT, "live");
    for (size_t i = 0, left = (size_t)pen.x; i < profile->marks.count; i++) {
        const struct ebprof_mark *mark = profile->marks.items[i];
        int x = (int)left + time_column(mark->at_ns, end_ns, bars.count);
        if (x < pen.x)
            continue;
        pen.x = x;
        pen_text(&pen, STYLE_WARNING, "^");
        pen_text(&pen, STYLE_WARNING, mark->name);
    }
}
