using System;

namespace Tightwire
{
    /// <summary>
    /// A frame's values, ready to write (WRITE-RESTORE, WRITE-REJECT). They are a copy, because the
    /// frame itself goes on as a baseline.
    /// </summary>
    internal sealed class RestoredFrame
    {
        private int[] tableStarts = new int[16];
        private int[] rowsTaken = new int[16];

        /// <summary>The site and position of each exception, ascending.</summary>
        private long[] places = new long[16];
        private int exceptionCount;

        public Frame Frame;
        public uint[] Cells = new uint[256];

        public Row Root => RowOf(Frame.Root, 0);

        /// <summary>False if the common texts are too long, or an exception is rejected.</summary>
        public bool Restore(Frame frame)
        {
            Frame = frame;
            exceptionCount = frame.Exceptions?.Rows ?? 0;
            int tableCount = frame.TableCount - (exceptionCount > 0 ? 1 : 0);
            Arrays.Reserve(ref tableStarts, tableCount);
            Arrays.Reserve(ref rowsTaken, tableCount);
            Arrays.Reserve(ref Cells, frame.Cost);
            long commonTextBytes = 0;
            for (int i = 0, start = 0; i < tableCount; i++)
            {
                Table table = frame.Tables[i];
                tableStarts[i] = start;
                rowsTaken[i] = 0;
                commonTextBytes += RestoreTable(table, start);
                if (commonTextBytes > Limits.DatagramBytes) return false;
                start += table.Start(table.Rows);
            }
            return exceptionCount == 0 || PlaceExceptions(frame.Exceptions);
        }

        /// <summary>
        /// The next row of a child that has not been written. False if there is none.
        /// </summary>
        public bool TakeChildRow(Row parent, int child, out Row row)
        {
            Table table = parent.Table.Children[child];
            bool exists = table != null && rowsTaken[table.Index] < table.Rows;
            row = exists ? RowOf(table, rowsTaken[table.Index]++) : default(Row);
            return exists;
        }

        public uint ChildRows(Row parent,
                              int child) => parent.Table.Node.Children[child].RowCount(Cells,
                                                                                       parent.At);

        /// <summary>Writes the row's exception at `position`, if it has one.</summary>
        public void WriteException(Row row, int position, ByteBuffer output)
        {
            if (exceptionCount == 0) return;
            long place = Place(row.Site, (uint)position);
            int index = Arrays.LowerBound(places, exceptionCount, place);
            if (index < exceptionCount && places[index] == place) output.Add(ExceptionBytes(index));
        }

        private static long Place(long site, uint position) => site << 32 | position;

        private Row RowOf(Table table,
                          int index) => new Row(table, index,
                                                tableStarts[table.Index] + table.Start(index));

        private Bytes ExceptionBytes(int index) => Frame.Text(Frame.Exceptions, index,
                                                              Frame.Exceptions.Node.Lanes[2]);

        /// <summary>Returns the length of the common texts that it used, each once.</summary>
        private long RestoreTable(Table table, int start)
        {
            Node node = table.Node;
            uint[] cells = Cells;
            int size = table.Start(table.Rows);
            Buffer.BlockCopy(table.Cells, 0, cells, 4 * start, 4 * size);
            for (int at = start; at < start + size; at += node.Columns)
            {
                for (int slot = node.FirstSlot; slot < node.Columns; slot++) cells[at + slot] = 0;
            }
            long commonTextBytes = 0;
            for (int i = node.Codecs.Length - 1; i >= 0; i--)
            {
                Codec codec = node.Codecs[i];
                bool usedText = false;
                for (int at = start; at < start + size; at += node.Columns)
                {
                    usedText |= codec.RestoreRow(cells, at);
                }
                if (usedText) commonTextBytes += codec.Spec.Text.Length;
            }
            return commonTextBytes;
        }

        private bool PlaceExceptions(Table exceptions)
        {
            Arrays.Reserve(ref places, exceptionCount);
            Table table = Frame.Root;
            long site = 0;
            uint position = 0;
            for (int i = 0; i < exceptionCount; i++)
            {
                site += exceptions.Cells[exceptions.Start(i)];
                position += exceptions.Cells[exceptions.Start(i) + 1];
                if (site >= exceptions.FirstSite) return false;
                places[i] = Place(site, position);
                if (i > 0 && places[i] <= places[i - 1]) return false;
                while (site >= table.FirstSite + table.Rows) table = Frame.Tables[table.Index + 1];
                long codec = (long)position - table.Node.FirstEscape;
                Row row = RowOf(table, (int)site - table.FirstSite);
                if (codec >= 0 && !ApplyEscape(row, codec, ExceptionBytes(i))) return false;
            }
            return true;
        }

        private bool ApplyEscape(Row row, long codec, Bytes value)
        {
            Node node = row.Table.Node;
            if (codec >= node.Codecs.Length) return false;
            CodecSpec spec = node.Codecs[codec].Spec;
            if (value.Length != 4 * spec.ValueCells || spec.ValueColumn < node.FirstSlot)
            {
                return false;
            }
            Cell.FromBytes(value, Cells, row.At + spec.ValueColumn);
            return true;
        }
    }
}
