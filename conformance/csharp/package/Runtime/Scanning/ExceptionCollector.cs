namespace Tightwire
{
    /// <summary>Gathers a scan's exceptions, and makes their table (SCAN-ORDER).</summary>
    internal sealed class ExceptionCollector
    {
        // A sort key is a site, a position and an arrival number. The limits keep each within 20
        // bits.
        private const int KeyBits = 20;
        private const int KeyMask = (1 << KeyBits) - 1;

        private readonly ByteBuffer store = new ByteBuffer();
        private readonly ByteBuffer joined = new ByteBuffer();
        private Entry[] entries = new Entry[16];
        private long[] keys = new long[16];

        public int Count { get; private set; }

        public void Clear()
        {
            Count = 0;
            store.Clear();
        }

        public void Add(Row row, int position, Bytes bytes)
        {
            store.Add(bytes);
            Note(row, position, bytes.Length);
        }

        public void AddEscape(Row row, int position, CodecSpec codec)
        {
            Cell.ToBytes(row.Table.Cells, row.At + codec.ValueColumn, codec.ValueCells, store);
            Note(row, position, 4 * codec.ValueCells);
        }

        /// <summary>Moves the exceptions from the `first` on to just before a row's tag.</summary>
        public void MoveBefore(Row row, int first)
        {
            for (int i = first; i < Count; i++)
            {
                entries[i].Row = row;
                entries[i].Position = 0;
            }
        }

        /// <summary>False if the table takes the frame past a limit.</summary>
        public bool AddTableTo(Frame frame)
        {
            if (Count == 0) return true;
            Table table = frame.AddExceptions(SortAndCountPlaces());
            if (table == null) return false;
            int next = 0, site = 0, position = 0;
            for (int row = 0; row < table.Rows; row++)
            {
                long place = keys[next] >> KeyBits;
                joined.Clear();
                for (; next < Count && keys[next] >> KeyBits == place; next++)
                {
                    Entry entry = entries[keys[next] & KeyMask];
                    joined.Add(store.Content.Slice(entry.Start, entry.Length));
                }
                table.Cells[table.Start(row)] = (uint)((place >> KeyBits) - site);
                table.Cells[table.Start(row) + 1] = (uint)((place & KeyMask) - position);
                frame.SetText(table, row, table.Node.Lanes[2], joined.Content);
                site = (int)(place >> KeyBits);
                position = (int)(place & KeyMask);
            }
            return true;
        }

        private int SortAndCountPlaces()
        {
            Arrays.Reserve(ref keys, Count);
            for (int i = 0; i < Count; i++)
            {
                long place = ((long)entries[i].Row.Site << KeyBits) + entries[i].Position;
                keys[i] = (place << KeyBits) + i;
            }
            Arrays.Sort(keys, Count);
            int places = 1;
            for (int i = 1; i < Count; i++)
            {
                if (keys[i] >> KeyBits != keys[i - 1] >> KeyBits) places++;
            }
            return places;
        }

        private void Note(Row row, int position, int length)
        {
            Arrays.Reserve(ref entries, Count + 1);
            entries[Count++] = new Entry {
                Row = row,
                Position = position,
                Start = store.Length - length,
                Length = length,
            };
        }

        private struct Entry
        {
            public Row Row;
            public int Position, Start, Length;
        }
    }
}
