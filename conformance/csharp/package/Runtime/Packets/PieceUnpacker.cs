namespace Tightwire
{
    /// <summary>Turns a body back into datagrams (PIECE-KIND, PIECE-REJECT).</summary>
    internal sealed class PieceUnpacker
    {
        public readonly ReceivedBaselines Baselines;

        private readonly Direction direction;
        private readonly Workspace work;
        private readonly AckState acks;
        private readonly ILinkOutput output;
        private readonly Memory memory = new Memory();

        // Of the body that is being read.
        private long packet;
        private int piece, costLeft, bytesLeft;

        /// <summary>`direction` is null if it is not modelled.</summary>
        public PieceUnpacker(Direction direction, Workspace work, AckState acks, ILinkOutput output)
        {
            this.direction = direction;
            this.work = work;
            this.acks = acks;
            this.output = output;
            Baselines = new ReceivedBaselines(direction?.BaselineBytes ?? 0);
        }

        /// <summary>
        /// Delivers each datagram as it goes. False if it stopped at a rejected piece.
        /// </summary>
        public bool Unpack(Bytes body, long number)
        {
            packet = number;
            costLeft = Limits.Cost;
            bytesLeft = Limits.DatagramBytes;
            var reader = new ByteReader(body);
            for (piece = 0; reader.Left > 0; piece++)
            {
                if (piece == Limits.Pieces) return false;
                bool read = BodyKind.IsCoded(reader.Rest[0]) ? ReadCoded(ref reader)
                                                             : ReadPlain(ref reader);
                if (!read) return false;
            }
            return true;
        }

        private bool ReadCoded(ref ByteReader reader)
        {
            if (direction == null) return false;
            BitReader bits = work.BitReader;
            bits.Start(reader.Rest);
            BaselineName name = BaselineName.Read(bits);
            Baseline baseline = Baselines.Find(name.IdFrom(packet));
            if (name.Age != 0 && baseline == null) return false;

            Frame frame = work.Frames.RentFrame(direction.Plan, costLeft);
            frame.Age = name.Age;
            Bytes datagram;
            // A body's last byte is left out if it is zero, so one byte may be read past the end.
            if (frame.AddRoot(direction.Root) == null
                || !work.Decoder.Decode(frame, baseline?.Frame, memory, packet, bits)
                || bits.BytesRead > reader.Left + 1 || !work.Writer.Write(frame, out datagram)
                || !Deliver(datagram))
            {
                frame.Release();
                return false;
            }
            reader.Skip(bits.BytesRead);
            memory.Write(work.Decoder.Remembered, packet);
            if (work.Decoder.Remembered.Count > 0) acks.NoteRemembered();
            Keep(frame, name);
            return true;
        }

        private bool ReadPlain(ref ByteReader reader)
        {
            byte first = reader.Rest[0];
            reader.Skip(1);
            bool isKept = (first & ~BodyKind.HasLength) == BodyKind.Kept;
            if (isKept ? direction == null : (first & ~BodyKind.HasLength) != BodyKind.Raw)
            {
                return false;
            }
            var name = default(BaselineName);
            if (isKept)
            {
                work.BitReader.Start(reader.Rest);
                name = BaselineName.Read(work.BitReader);
                if (work.BitReader.BytesRead > reader.Left) return false;
                reader.Skip(work.BitReader.BytesRead);
            }
            Bytes datagram;
            bool read = (first & BodyKind.HasLength) != 0
                            ? reader.Delimited(out datagram)
                            : reader.Take((ulong)reader.Left, out datagram);
            if (!read || !Deliver(datagram)) return false;
            if (!isKept) return true;

            Frame frame = work.ScanKept(direction, datagram, costLeft);
            if (frame == null)
                costLeft = 0;
            else
                Keep(frame, name);
            return true;
        }

        private bool Deliver(Bytes datagram)
        {
            if (datagram.Length > bytesLeft) return false;
            bytesLeft -= datagram.Length;
            output.Deliver(datagram);
            return true;
        }

        private void Keep(Frame frame, BaselineName name)
        {
            costLeft -= frame.Cost;
            ulong stream = FrameMeasures.Stream(frame);
            Baselines.Add(frame, Baseline.IdOf(packet, piece), stream, name.IdFrom(packet));
            acks.NoteFrame(stream);
        }
    }
}
