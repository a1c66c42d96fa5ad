using System;
using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>What became of a data packet.</summary>
    internal enum Receipt
    {
        /// <summary>It is malformed, or failed its check.</summary>
        Failed,

        /// <summary>It is late, or a duplicate.</summary>
        Stale,

        /// <summary>It was accepted, but something in it was rejected.</summary>
        Rejected,
        Clean,
    }

    internal struct ChannelSetup
    {
        /// <summary>Null if the ends have none in common.</summary>
        public Plan Plan;
        public SipKey Secret;
        public bool IsServer;
        public bool Replaces;

        /// <summary>Goes in front of each packet until one has been received.</summary>
        public Bytes Opening;
    }

    /// <summary>
    /// One opening of a link: numbered, checked and acknowledged packets both ways.
    /// </summary>
    internal sealed class Channel : IBodySink
    {
        /// <summary>
        /// After this many packets, the peer has left the channel that this one replaces.
        /// </summary>
        public const int OverlapPackets = 64;

        private const int MaxOverhead = 19;
        private const int NarrowCheck = 3;
        private const int WideCheck = 8;
        private const long DemandRepeatDelay = Time.Second;

        public readonly AckState Acks = new AckState();

        private readonly ChannelSetup setup;
        private readonly PacketSizes sizes;
        private readonly Workspace work;
        private readonly ILinkOutput output;
        private readonly ReceiveWindow window = new ReceiveWindow();
        private readonly CheckPolicy checks = new CheckPolicy();
        private readonly PiecePacker packer;
        private readonly PieceUnpacker unpacker;
        private readonly Reassembly reassembly;
        private long highestAcknowledged;

        public Channel(ChannelSetup setup, PacketSizes sizes, Workspace work, ILinkOutput output)
        {
            this.setup = setup;
            this.sizes = sizes;
            this.work = work;
            this.output = output;
            Direction toServer = setup.Plan?.ToServer, toClient = setup.Plan?.ToClient;
            packer = new PiecePacker(setup.IsServer ? toClient : toServer, work, this);
            unpacker = new PieceUnpacker(setup.IsServer ? toServer : toClient, work, Acks, output);
            reassembly = new Reassembly(work, window);
        }

        public long NextNumber { get; private set; } = 1;

        public long HighestReceived => window.Highest;

        public Plan Plan => setup.Plan;

        private Bytes Prefix => HighestReceived == 0 ? setup.Opening : Bytes.Empty;

        private int Room => sizes.Shared - Prefix.Length - MaxOverhead;

        private bool SendsWide =>
            checks.IsWideForGood || (setup.Replaces && highestAcknowledged < OverlapPackets);

        public void Send(IReadOnlyList<Bytes> datagrams) => packer.Pack(datagrams, Room);

        public void SendBody(Bytes body)
        {
            if (SendPacket(body, sizes.Whole)) return;
            int partSize = Room - Reassembly.HeaderSize;
            int count = (body.Length + partSize - 1) / partSize;
            for (int i = 0; i < count; i++)
            {
                work.Fragment.Clear();
                work.Fragment.Add(BodyKind.Fragment);
                work.Fragment.Add((byte)i);
                work.Fragment.Add((byte)count);
                work.Fragment.Add(
                    body.Slice(i * partSize, Math.Min(partSize, body.Length - i * partSize)));
                SendPacket(work.Fragment.Content, sizes.Shared);
            }
        }

        /// <summary>`planBody` is the packet's plan request or chunk, or else empty.</summary>
        public Receipt Receive(long now, Bytes packet, out Bytes planBody)
        {
            planBody = Bytes.Empty;
            Header header;
            Bytes bytes;
            if (!Verify(now, packet, out header, out bytes)) return Receipt.Failed;
            if (!window.IsNew(header.Number)) return Receipt.Stale;

            checks.NoteAccepted(packet, header.Number);
            if (header.Number > window.Highest && header.AckWidth != Header.NoAck) TakeAck(header);
            window.Receive(header.Number);
            var body = new ReceivedBody {
                Bytes = bytes,
                Number = header.Number,
                Width = header.Width,
                Packets = 1,
            };
            bool clean = ReadBody(now, body, ref planBody);
            unpacker.Baselines.DropRetired(window);
            return clean ? Receipt.Clean : Receipt.Rejected;
        }

        /// <summary>
        /// False, with nothing sent or changed, if the packet would be over `limit`.
        /// </summary>
        private bool SendPacket(Bytes body, int limit)
        {
            long lag = NextNumber - highestAcknowledged;
            int width = lag < 64 ? 0 : (lag < 32768 ? 1 : 2);
            var header = new Header { Number = NextNumber, Width = width };
            Acks.Fill(ref header, body.Length == 0, window);
            ByteBuffer packet = work.Packet;
            packet.Clear();
            packet.Add(Prefix);
            if (SendsWide) packet.Add(checks.Demands ? Marker.Demand : Marker.Wide);
            header.Write(packet);
            int checkSize = SendsWide ? WideCheck : NarrowCheck;
            if (packet.Length + body.Length + checkSize > limit) return false;

            packet.Add(body);
            ulong check = Check(NextNumber, setup.IsServer, packet.Content.From(Prefix.Length));
            packet.AddLittleEndian(check, checkSize);
            Acks.NoteSent(header);
            NextNumber++;
            output.SendPacket(packet.Content);
            return true;
        }

        private ulong Check(long number, bool toClient, Bytes covered) =>
            setup.Secret.Hash(2 * (ulong)number + (toClient ? 1UL : 0UL), covered);

        /// <summary>PACKET-CHECK. The header comes back with its whole number.</summary>
        private bool Verify(long now, Bytes packet, out Header header, out Bytes body)
        {
            body = Bytes.Empty;
            bool wide = Marker.IsWide(packet);
            int markerSize = wide ? 1 : 0, checkSize = wide ? WideCheck : NarrowCheck;
            int headerSize = Header.Read(packet.From(markerSize), out header);
            int start = markerSize + headerSize, end = packet.Length - checkSize;
            if (headerSize < 0 || start > end) return false;
            if (!wide && checks.RefusesNarrow(window.Highest))
            {
                // The peer may have missed the demand, and nothing else that it sends is heard.
                if (checks.IsAtRefusalLevel) Acks.Due = Math.Min(Acks.Due, now + DemandRepeatDelay);
                return false;
            }

            long least = Math.Max(0, window.Highest - Header.Range(header.Width) / 2);
            header.Number = Header.Expand(header.Number, header.Width, least);
            ulong expected = Check(header.Number, !setup.IsServer, packet.Slice(0, end));
            if ((expected ^ packet.LittleEndian(end, checkSize)) << (64 - 8 * checkSize) != 0)
            {
                if (!wide && checks.NoteNarrowFailure()) Acks.Due = now;
                return false;
            }
            body = packet.Slice(start, end - start);
            return true;
        }

        /// <summary>ACK-TAKE.</summary>
        private void TakeAck(Header header)
        {
            long number = Header.Expand(header.Ack, header.AckWidth, highestAcknowledged);
            if (number >= NextNumber || number <= header.Run) return;
            highestAcknowledged = number;
            packer.Acknowledge(number - header.Run, number);
        }

        private bool ReadBody(long now, ReceivedBody body, ref Bytes planBody)
        {
            bool isPlanBody = Marker.Starts(body.Bytes, BodyKind.PlanRequest)
                              || Marker.Starts(body.Bytes, BodyKind.PlanChunk);
            if (Marker.Starts(body.Bytes, BodyKind.Fragment))
            {
                FragmentResult result = reassembly.Add(ref body);
                if (result != FragmentResult.Joined) return result == FragmentResult.Taken;
            }
            if (isPlanBody)
                planBody = body.Bytes;
            else if (!unpacker.Unpack(body.Bytes, body.Number))
                return false;
            window.Keep(body.Number, body.Packets);
            Acks.NoteKeptBody(now, body, !isPlanBody && body.Bytes.Length > 0);
            return true;
        }
    }
}
