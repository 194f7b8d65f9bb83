#include "inject/check/mpi/datatypes/layout.h"

#include "core/memory/pool.h"

typedef struct {
    hd_layout_visitor *visit;
    void *context;
    int64_t offset, bytes; /* the range that may still grow */
    hd_basic basic;
} walk;

hd_layout *hd_layout_new(size_t piece_count)
{
    hd_layout *layout = hd_pool_take(sizeof *layout + piece_count * sizeof *layout->pieces);
    if (layout) {
        layout->holders = 1;
        layout->piece_count = piece_count;
    }
    return layout;
}

static hd_signature signature_of(const hd_layout_piece *piece)
{
    return hd_signature_repeat(hd_signature_repeat(piece->element->signature, piece->length),
                               piece->blocks);
}

static bool is_solid(const hd_layout_piece *piece)
{
    return hd_layout_is_dense(piece->element, piece->length) &&
           (piece->blocks == 1 || piece->stride == piece->length * piece->element->extent) &&
           hd_layout_is_dense(piece->element, piece->blocks);
}

void hd_layout_complete(hd_layout *layout)
{
    int64_t low = 0, high = 0;
    layout->solid = true;
    for (size_t i = 0; i < layout->piece_count; i++) {
        const hd_layout_piece *piece = &layout->pieces[i];
        hd_signature signature = signature_of(piece);
        if (!signature.bytes)
            continue;
        hd_layout_bounds block = hd_layout_bounds_of(piece->element, piece->length);
        int64_t last = (piece->blocks - 1) * piece->stride;
        int64_t from = piece->offset + block.low + HD_MIN(last, 0);
        int64_t to = piece->offset + block.high + HD_MAX(last, 0);
        bool leads = !layout->signature.bytes;
        layout->solid &= is_solid(piece) && (leads || from == high);
        layout->is_opaque |= piece->element->is_opaque;
        low = leads ? from : HD_MIN(low, from);
        high = leads ? to : HD_MAX(high, to);
        layout->signature = hd_signature_join(layout->signature, signature);
    }
    layout->solid &= layout->signature.basic != HD_BASIC_MIXED;
    layout->first = low;
    layout->span = high - low;
}

const hd_layout *hd_layout_hold(const hd_layout *layout)
{
    if (layout && !layout->predefined)
        ((hd_layout *)layout)->holders++;
    return layout;
}

void hd_layout_drop(const hd_layout *layout)
{
    if (!layout || layout->predefined || --((hd_layout *)layout)->holders)
        return;
    for (size_t i = 0; i < layout->piece_count; i++)
        hd_layout_drop(layout->pieces[i].element);
    hd_pool_give((void *)layout);
}

hd_layout_bounds hd_layout_bounds_of(const hd_layout *layout, int64_t count)
{
    int64_t last;
    if (count <= 0 || !layout->signature.bytes ||
        __builtin_mul_overflow(count - 1, layout->extent, &last))
        return (hd_layout_bounds){0};
    return (hd_layout_bounds){layout->first + HD_MIN(last, 0),
                              layout->first + layout->span + HD_MAX(last, 0)};
}

static bool flush(const walk *w)
{
    return !w->bytes || w->visit(w->offset, w->bytes, w->basic, w->context);
}

static bool add_range(walk *w, int64_t offset, int64_t bytes, hd_basic basic)
{
    if (offset == w->offset + w->bytes && basic == w->basic) {
        w->bytes += bytes;
        return true;
    }
    bool going = flush(w);
    *w = (walk){w->visit, w->context, offset, bytes, basic};
    return going;
}

static bool walk_elements(walk *w, const hd_layout *layout, int64_t count, int64_t offset);

static bool walk_pieces(walk *w, const hd_layout *layout, int64_t offset)
{
    for (size_t i = 0; i < layout->piece_count; i++) {
        const hd_layout_piece *piece = &layout->pieces[i];
        for (int64_t block = 0; block < piece->blocks; block++)
            if (!walk_elements(w, piece->element, piece->length,
                               offset + piece->offset + block * piece->stride))
                return false;
    }
    return true;
}

static bool walk_elements(walk *w, const hd_layout *layout, int64_t count, int64_t offset)
{
    hd_signature one = layout->signature;
    if (count <= 0 || !one.bytes)
        return true;
    if (hd_layout_is_dense(layout, count))
        return add_range(w, offset + layout->first, hd_signature_repeat(one, count).bytes,
                         one.basic);
    for (int64_t i = 0; i < count; i++, offset += layout->extent)
        if (!(layout->solid ? add_range(w, offset + layout->first, one.bytes, one.basic)
                            : walk_pieces(w, layout, offset)))
            return false;
    return true;
}

bool hd_layout_visit(const hd_layout *layout, int64_t count, hd_layout_visitor *visit,
                     void *context)
{
    walk w = {.visit = visit, .context = context};
    return walk_elements(&w, layout, count, 0) && flush(&w);
}

/* As many whole basic elements as fit in `bytes`. */
static hd_signature prefix_of(const hd_layout *layout, int64_t bytes)
{
    int64_t size = layout->signature.bytes;
    if (!size)
        return (hd_signature){0};
    hd_signature prefix = hd_signature_repeat(layout->signature, bytes / size);
    int64_t left = bytes % size;
    for (size_t i = 0; left && i < layout->piece_count; i++) {
        hd_signature whole = signature_of(&layout->pieces[i]);
        if (whole.bytes > left)
            return hd_signature_join(prefix, prefix_of(layout->pieces[i].element, left));
        prefix = hd_signature_join(prefix, whole);
        left -= whole.bytes;
    }
    return prefix;
}

bool hd_layout_accepts(const hd_layout *layout, hd_signature data)
{
    return data.untyped || layout->signature.untyped ||
           hd_signatures_match(data, prefix_of(layout, data.bytes));
}
