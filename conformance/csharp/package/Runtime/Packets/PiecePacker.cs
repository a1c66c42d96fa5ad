using System.Collections.Generic;

namespace Tightwire
{
    internal interface IBodySink
    {
        /// <summary>The number that the next body will have.</summary>
        long NextNumber { get; }

        void SendBody(Bytes body);
    }

    /// <summary>
    /// Turns datagrams into pieces, and those into bodies (PIECE-PACK, PIECE-CHOICE).
    /// </summary>
    internal sealed class PiecePacker
    {
        private readonly Direction direction;
        private readonly Workspace work;
        private readonly IBodySink sink;
        private readonly SentBaselines baselines;
        private readonly Memory memory = new Memory();

        // The body so far, whose bytes are in the workspace.
        private int pieces, cost, restoredBytes;
        private bool endsCoded;

        /// <summary>`direction` is null if it is not modelled.</summary>
        public PiecePacker(Direction direction, Workspace work, IBodySink sink)
        {
            this.direction = direction;
            this.work = work;
            this.sink = sink;
            baselines = new SentBaselines(direction?.BaselineBytes ?? 0);
        }

        public void Pack(IReadOnlyList<Bytes> datagrams, int room)
        {
            StartBody();
            for (int i = 0; i < datagrams.Count; i++)
            {
                if (datagrams[i].Length > Limits.DatagramBytes) continue;
                Add(datagrams[i], i == datagrams.Count - 1, room);
            }
            SendBody();
        }

        public void Acknowledge(long firstPacket, long lastPacket)
        {
            baselines.Acknowledge(firstPacket, lastPacket);
            memory.Acknowledge(firstPacket, lastPacket);
        }

        private void Add(Bytes datagram, bool isLast, int room)
        {
            int size = datagram.Length;
            Frame frame = direction == null
                              ? null
                              : work.Scanner.Scan(direction, datagram, Limits.Cost, out size);
            int frameCost = frame?.Cost ?? 0;
            ulong stream = frame == null ? 0 : FrameMeasures.Stream(frame);
            if (pieces == Limits.Pieces || cost + frameCost > Limits.Cost
                || restoredBytes + size > Limits.DatagramBytes)
            {
                SendBody();
            }
            Piece piece = MakePiece(datagram, frame, stream, isLast);
            if (pieces > 0 && work.Body.Length + work.Piece.Length > room)
            {
                SendBody();
                piece = MakePiece(datagram, frame, stream, isLast);
            }
            work.Body.Add(work.Piece.Content);
            bool costsMore = frame != null && Keep(piece, frame, stream) > frameCost;
            pieces++;
            cost += frameCost;
            restoredBytes += size;
            endsCoded = piece.IsCoded;
            if (work.Body.Length >= room || costsMore) SendBody();
        }

        /// <summary>Leaves the piece's bytes in the workspace.</summary>
        private Piece MakePiece(Bytes datagram, Frame frame, ulong stream, bool isLast)
        {
            ByteBuffer bytes = work.Piece;
            byte lengthFlag = isLast ? (byte)0 : BodyKind.HasLength;
            if (frame == null)
            {
                bytes.Clear();
                bytes.Add((byte)(BodyKind.Raw | lengthFlag));
                AddDatagram(datagram, isLast);
                return default(Piece);
            }
            long packet = sink.NextNumber;
            Baseline baseline = baselines.Choose(stream, packet);
            BaselineName name = baseline == null
                                    ? default(BaselineName)
                                    : new BaselineName(packet - baseline.Packet, baseline.Piece);
            var piece = new Piece { NamedId = name.IdFrom(packet) };

            StartKeptPiece(name, lengthFlag);
            int longest = bytes.Length + datagram.Length;
            piece.IsCoded = Code(frame, baseline?.Frame, name) && bytes.Length <= longest;
            if (piece.IsCoded) return piece;

            Bytes written;
            if (work.Writer.Write(frame, out written) && written.Length <= datagram.Length)
            {
                datagram = written;
            }
            StartKeptPiece(name, lengthFlag);
            AddDatagram(datagram, isLast);
            piece.KeptLength = datagram.Length;
            return piece;
        }

        private bool Code(Frame frame, Frame baseline, BaselineName name)
        {
            work.Piece.Clear();
            work.BitWriter.Start(work.Piece);
            name.Write(work.BitWriter);
            frame.Age = name.Age;
            bool coded =
                work.Encoder.Encode(frame, baseline, memory, sink.NextNumber, work.BitWriter);
            work.BitWriter.PadToByte();
            return coded;
        }

        private void StartKeptPiece(BaselineName name, byte lengthFlag)
        {
            work.Piece.Clear();
            work.Piece.Add((byte)(BodyKind.Kept | lengthFlag));
            work.BitWriter.Start(work.Piece);
            name.Write(work.BitWriter);
            work.BitWriter.PadToByte();
        }

        private void AddDatagram(Bytes datagram, bool isLast)
        {
            if (!isLast) work.Piece.AddVarint((ulong)datagram.Length);
            work.Piece.Add(datagram);
        }

        /// <summary>
        /// Keeps what the receiver will, and takes over the frame. Returns what the piece costs the
        /// receiver, which is past the limit if its scan fails or does not fit.
        /// </summary>
        private int Keep(Piece piece, Frame frame, ulong stream)
        {
            long id = Baseline.IdOf(sink.NextNumber, pieces);
            if (piece.IsCoded)
            {
                memory.Write(work.Encoder.Remembered, sink.NextNumber);
                int codedCost = frame.Cost;
                baselines.Add(frame, id, stream, piece.NamedId);
                return codedCost;
            }
            frame.Release();
            Bytes datagram = work.Piece.Content.Last(piece.KeptLength);
            Frame kept = work.ScanKept(direction, datagram, Limits.Cost - cost);
            if (kept == null) return Limits.Cost + 1;
            int keptCost = kept.Cost;
            ulong keptStream = FrameMeasures.Stream(kept);
            baselines.Add(kept, id, keptStream,
                          keptStream == stream ? piece.NamedId : Baseline.NoId);
            return keptCost;
        }

        private void SendBody()
        {
            if (pieces == 0) return;
            if (endsCoded && work.Body.Content[work.Body.Length - 1] == 0) work.Body.Length--;
            sink.SendBody(work.Body.Content);
            StartBody();
        }

        private void StartBody()
        {
            work.Body.Clear();
            pieces = cost = restoredBytes = 0;
        }

        private struct Piece
        {
            public bool IsCoded;
            public long NamedId;

            /// <summary>The size of the datagram that a kept piece ends with.</summary>
            public int KeptLength;
        }
    }
}
