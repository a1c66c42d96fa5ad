namespace Tightwire
{
    /// <summary>
    /// A data packet's header (PACKET-HEADER). Numbers that are read hold only low bits.
    /// </summary>
    internal struct Header
    {
        /// <summary>The `AckWidth` of a header without an acknowledgement.</summary>
        public const int NoAck = 3;

        public long Number;
        public int Width;
        public long Ack;
        public int AckWidth;
        public int Run;

        /// <summary>How many numbers a width tells apart.</summary>
        public static long Range(int width) => 1L << (width == 0 ? 7 : 16 * width);

        /// <summary>The first number from `least` on that has these low bits.</summary>
        public static long Expand(long lowBits, int width,
                                  long least) => least + ((lowBits - least) & (Range(width) - 1));

        /// <summary>Returns the header's size, or -1 if it is malformed.</summary>
        public static int Read(Bytes bytes, out Header header)
        {
            header = new Header { AckWidth = NoAck };
            if (bytes.Length == 0 || bytes[0] >= 0xEC) return -1;
            return bytes[0] < 0xE0 ? header.ReadShort(bytes) : header.ReadLong(bytes);
        }

        public void Write(ByteBuffer output)
        {
            ulong number = (ulong)(Number & (Range(Width) - 1));
            ulong ack = (ulong)(Ack & (Range(AckWidth) - 1));
            if (Width == 0 && AckWidth == NoAck)
            {
                output.Add((byte)number);
            }
            else if (Width == 0 && AckWidth == 0)
            {
                if (Run == 0)
                    output.AddBigEndian(0x8000 | number << 7 | ack, 2);
                else
                    output.AddBigEndian(0xC00000 | number << 14 | ack << 7 | (uint)Run, 3);
            }
            else
            {
                output.Add((byte)(0xE0 | Width << 2 | AckWidth));
                output.AddBigEndian(number, 1 << Width);
                if (AckWidth == NoAck) return;
                output.AddBigEndian(ack, 1 << AckWidth);
                output.Add((byte)Run);
            }
        }

        private int ReadShort(Bytes bytes)
        {
            int size = bytes[0] < 0x80 ? 1 : bytes[0] < 0xC0 ? 2 : 3;
            if (bytes.Length < size) return -1;
            long fields = (long)bytes.BigEndian(0, size) << 7 * (3 - size);
            Number = fields >> 14 & 0x7F;
            Ack = fields >> 7 & 0x7F;
            Run = (int)(fields & 0x7F);
            if (size > 1) AckWidth = 0;
            return size;
        }

        private int ReadLong(Bytes bytes)
        {
            Width = bytes[0] >> 2 & 3;
            AckWidth = bytes[0] & 3;
            int ackAt = 1 + (1 << Width);
            int size = AckWidth == NoAck ? ackAt : ackAt + (1 << AckWidth) + 1;
            if (bytes.Length < size) return -1;
            Number = (long)bytes.BigEndian(1, 1 << Width);
            if (AckWidth == NoAck) return size;
            Ack = (long)bytes.BigEndian(ackAt, 1 << AckWidth);
            Run = bytes[size - 1] & 0x7F;
            return size;
        }
    }
}
