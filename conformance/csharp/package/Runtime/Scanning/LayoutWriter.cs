namespace Tightwire
{
    /// <summary>Writes the records of a framing (WRITE-LAYOUT).</summary>
    internal sealed class LayoutWriter
    {
        private readonly Writer writer;
        private readonly RestoredFrame source;
        private readonly ByteBuffer output;
        private readonly ByteBuffer number = new ByteBuffer();

        /// <summary>
        /// A stack: where each part of each unfinished record starts in the output.
        /// </summary>
        private int[] partStarts = new int[64];
        private int stackTop;

        public LayoutWriter(Writer writer)
        {
            this.writer = writer;
            source = writer.Source;
            output = writer.Output;
        }

        public bool Write(Row row)
        {
            Part[] parts = row.Table.Node.Parts;
            int record = stackTop;
            stackTop += parts.Length;
            Arrays.Reserve(ref partStarts, stackTop);
            bool written = true;
            for (int i = 0; written && i < parts.Length; i++)
            {
                partStarts[record + i] = output.Length;
                written = WritePart(row, record, i) && writer.Fits;
            }
            stackTop = record;
            return written;
        }

        private bool WritePart(Row row, int record, int index)
        {
            Part part = row.Table.Node.Parts[index];
            int start = output.Length, used = start - partStarts[record];
            if (part.Kind == PartKind.Number)
            {
                output.Add(Number(row, part));
                return true;
            }
            if (part.IsPadding)
            {
                if (part.IsOverrun(used)) writer.OverranPad = true;
                output.AddZeros(part.PaddingAfter(used));
                return true;
            }
            if (!WriteContent(row, part)) return false;
            int size = output.Length - start;
            if (part.FixedSize >= 0 && size != part.FixedSize) return false;
            return part.LengthPart < 0
                   || RewriteLength(row, record, index,
                                    (uint)(part.LengthFromStart ? used + size : size));
        }

        private bool WriteContent(Row row, Part part)
        {
            if (part.Kind == PartKind.Bytes)
            {
                output.Add(source.Frame.Text(source.Cells, row.At, part.Column, part.TextColumn));
                return true;
            }
            int child = part.PickChild(source.Cells, row.At);
            for (uint left = source.ChildRows(row, child); left > 0; left--)
            {
                Row inner;
                if (!source.TakeChildRow(row, child, out inner) || !writer.WriteRow(inner))
                {
                    return false;
                }
            }
            return true;
        }

        private bool RewriteLength(Row row, int record, int measured, uint length)
        {
            Part[] parts = row.Table.Node.Parts;
            int index = parts[measured].LengthPart;
            BitField bits = parts[index].Bits[parts[measured].LengthBits];
            if (length > bits.Mask >> bits.Shift) return false;
            source.Cells[row.At + bits.Column] = length;

            int start = partStarts[record + index];
            int oldSize = partStarts[record + index + 1] - start;
            Bytes rewritten = Number(row, parts[index]);
            output.Replace(start, oldSize, rewritten);
            for (int i = index + 1; i <= measured; i++)
            {
                partStarts[record + i] += rewritten.Length - oldSize;
            }
            return true;
        }

        private Bytes Number(Row row, Part part)
        {
            ulong value = 0;
            foreach (BitField bits in part.Bits)
            {
                value |= (ulong)source.Cells[row.At + bits.Column] << bits.Shift & bits.Mask;
            }
            number.Clear();
            if (part.Size == 0)
                number.AddVarint(value);
            else if (part.BigEndian)
                number.AddBigEndian(value, part.Size);
            else
                number.AddLittleEndian(value, part.Size);
            return number.Content;
        }
    }
}
