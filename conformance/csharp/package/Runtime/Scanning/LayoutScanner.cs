namespace Tightwire
{
    /// <summary>Scans the records of a framing. Whatever does not fit fails the scan.</summary>
    internal sealed class LayoutScanner
    {
        private readonly Scanner scanner;

        public LayoutScanner(Scanner scanner)
        {
            this.scanner = scanner;
        }

        /// <summary>
        /// Returns how many bytes the record took, or -1, as do the methods below.
        /// </summary>
        public int Scan(Row row, Bytes bytes)
        {
            int used = 0;
            foreach (Part part in row.Table.Node.Parts)
            {
                Bytes rest = bytes.From(used);
                if (part.IsOverrun(used)) scanner.OverranPad = true;
                int taken;
                if (part.Kind == PartKind.Number)
                    taken = ScanNumber(row, part, rest);
                else if (part.IsPadding)
                    taken = ScanZeros(part.PaddingAfter(used), rest);
                else
                    taken = ScanExtent(row, part, used, rest);
                if (taken < 0) return -1;
                used += taken;
            }
            return used;
        }

        private static int ScanNumber(Row row, Part part, Bytes rest)
        {
            var reader = new ByteReader(rest);
            ulong value;
            bool read = part.Size == 0 ? reader.CanonicalVarint(out value)
                                       : reader.Fixed(part.Size, out value);
            if (!read) return -1;
            if (part.Size != 0 && part.BigEndian) value = rest.BigEndian(0, part.Size);
            ulong unclaimed = value;
            foreach (BitField bits in part.Bits)
            {
                row.Table.Cells[row.At + bits.Column] = (uint)((value & bits.Mask) >> bits.Shift);
                unclaimed &= ~bits.Mask;
            }
            return unclaimed == 0 ? rest.Length - reader.Left : -1;
        }

        private static int ScanZeros(int count, Bytes rest)
        {
            if (count > rest.Length) return -1;
            for (int i = 0; i < count; i++)
            {
                if (rest[i] != 0) return -1;
            }
            return count;
        }

        private static long Extent(Row row, Part part, int used, int left)
        {
            if (part.LengthPart < 0)
            {
                return part.FixedSize >= 0 ? part.FixedSize : left - part.Reserve;
            }
            BitField bits = row.Table.Node.Parts[part.LengthPart].Bits[part.LengthBits];
            return (long)row.Table.Cells[row.At + bits.Column] - (part.LengthFromStart ? used : 0);
        }

        private int ScanExtent(Row row, Part part, int used, Bytes rest)
        {
            long extent = Extent(row, part, used, rest.Length);
            if (extent < 0 || extent > rest.Length) return -1;
            int taken = ScanContent(row, part, rest.Slice(0, (int)extent));
            return part.OpenEnded || taken == extent ? taken : -1;
        }

        private int ScanContent(Row row, Part part, Bytes content)
        {
            Table table = row.Table;
            if (part.Kind == PartKind.Bytes)
            {
                scanner.Frame.SetText(table, row.Index, table.Node.Lanes[part.Column], content);
                return content.Length;
            }
            int child = part.PickChild(table.Cells, row.At);
            Flag rows = table.Node.Children[child].Rows;
            if (part.Kind != PartKind.Repeat)
            {
                rows.Set(table.Cells, row.At);
                return scanner.ScanChild(row, child, content);
            }
            uint wanted = table.Cells[row.At + rows.Column], count = 0;
            int used = 0;
            for (; part.Counted ? count < wanted : used < content.Length; count++)
            {
                int taken = scanner.ScanChild(row, child, content.From(used));
                if (taken <= 0) return -1;
                used += taken;
            }
            table.Cells[row.At + rows.Column] = count;
            return used;
        }
    }
}
