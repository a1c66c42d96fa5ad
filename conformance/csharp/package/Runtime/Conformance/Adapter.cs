using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Tightwire
{
    /// <summary>
    /// The adapter protocol of `tightwire conformance`: a line in, a line out. A device that cannot
    /// run a child process can carry the lines any way it likes, and call this.
    /// </summary>
    public sealed class Adapter
    {
        private const string Unsupported = "unsupported";

        private readonly List<Plan> plans = new List<Plan>();
        private readonly Recorder recorder = new Recorder();
        private readonly Workspace work = new Workspace();
        private ClientLink client;
        private Server server;

        /// <summary>Neither line has a line ending.</summary>
        /// <exception cref="FormatException">A known request has the wrong words.</exception>
        public string Answer(string request)
        {
            try
            {
                return Answer(request.Split(' '));
            }
            catch (Exception error) when (error is ArgumentException || error is OverflowException)
            {
                throw new FormatException(error.Message, error);
            }
        }

        private string Answer(string[] words)
        {
            recorder.Line.Clear();
            switch (words[0])
            {
            case "reset": return Reset();
            case "plan": return LoadPlan(words);
            case "quantize": return RunCodec(words, true);
            case "restore": return RunCodec(words, false);
            case "pack": return Pack(words);
            case "unpack": return Unpack(words);
            case "client":
                client =
                    new ClientLink(BytesAt(words, 1).Array, Plans(words), recorder, Sizes(words));
                return "ok";
            case "server":
                server = new Server(BytesAt(words, 1).Array, Plans(words), recorder, Sizes(words));
                return "ok";
            case "send":
            case "receive":
            case "poll":
                long time = Number(words, 2);
                long deadline = IsFirst(Word(words, 1), "client", "server")
                                    ? CallClient(words, time)
                                    : CallServer(words, time);
                return (deadline == Time.Never ? "never" : deadline.ToString()) + recorder.Line;
            default: return Unsupported;
            }
        }

        private static T Existing<T>(T item)
            where T : class
        {
            if (item == null) throw new FormatException("That end has not been made");
            return item;
        }

        private static T Item<T>(IReadOnlyList<T> list, long index)
        {
            if (index >= list.Count) throw new FormatException("A missing word, or no such index");
            return list[(int)index];
        }

        private static bool IsFirst(string word, string first, string second)
        {
            if (word != first && word != second) throw new FormatException("No such word: " + word);
            return word == first;
        }

        private static string Word(string[] words, int index) => Item(words, index);

        private static long Number(string[] words,
                                   int index) => long.Parse(Word(words, index), NumberStyles.None,
                                                            CultureInfo.InvariantCulture);

        private static Bytes BytesAt(string[] words,
                                     int index) => new Bytes(Hex.Parse(Word(words, index)));

        private static PacketSizes Sizes(string[] words) => new PacketSizes((int)Number(words, 2),
                                                                            (int)Number(words, 3));

        private static List<Bytes> Datagrams(string[] words)
        {
            var datagrams = new List<Bytes>();
            for (int i = 3; i < words.Length; i++) datagrams.Add(BytesAt(words, i));
            return datagrams;
        }

        private List<Plan> Plans(string[] words)
        {
            var listed = new List<Plan>();
            for (int i = 4; i < words.Length; i++) listed.Add(Item(plans, Number(words, i)));
            return listed;
        }

        private Direction DirectionOf(string[] words)
        {
            Plan plan = Item(plans, Number(words, 1));
            return IsFirst(Word(words, 2), "to_server", "to_client") ? plan.ToServer
                                                                     : plan.ToClient;
        }

        private string Reset()
        {
            plans.Clear();
            client = null;
            server = null;
            return "ok";
        }

        private string LoadPlan(string[] words)
        {
            try
            {
                plans.Add(Plan.Load(BytesAt(words, 1).Array));
                return "ok";
            }
            catch (PlanException)
            {
                return "rejected";
            }
        }

        private string RunCodec(string[] words, bool quantize)
        {
            Node node = Item(Item(plans, Number(words, 1)).Nodes, Number(words, 2));
            Codec codec = Item(node.Codecs, Number(words, 3));
            int values = codec.Spec.ValueCells, codes = codec.Spec.CodeCells;
            Bytes given = BytesAt(words, 4);
            if (given.Length != 4 * (quantize ? values : codes))
            {
                throw new FormatException("Wrong size");
            }

            // The value, and then the codes.
            var cells = new uint[values + codes];
            Cell.FromBytes(given, cells, quantize ? 0 : values);
            string verdict = "ok ";
            if (quantize)
                verdict = codec.Quantize(cells, 0, values) ? "held " : "missed ";
            else
                codec.Restore(cells, 0, values);
            var result = new ByteBuffer();
            Cell.ToBytes(cells, quantize ? values : 0, quantize ? codes : values, result);
            Hex.Append(recorder.Line, verdict, result.Content);
            return recorder.Line.ToString();
        }

        private string Pack(string[] words)
        {
            new PiecePacker(DirectionOf(words), work, recorder)
                .Pack(Datagrams(words), int.MaxValue);
            return "ok" + recorder.Line;
        }

        private string Unpack(string[] words)
        {
            var unpacker = new PieceUnpacker(DirectionOf(words), work, new AckState(), recorder);
            bool clean = unpacker.Unpack(BytesAt(words, 3), 1);
            return (clean ? "ok" : "rejected") + recorder.Line.Replace("d:", "");
        }

        private long CallClient(string[] words, long time)
        {
            ClientLink link = Existing(client);
            if (words[0] == "send")
                link.Send(time, Datagrams(words));
            else if (words[0] == "receive")
                link.Receive(time, BytesAt(words, 3));
            else
                link.Poll(time);
            return link.Deadline;
        }

        private long CallServer(string[] words, long time)
        {
            if (words[0] == "receive")
            {
                Existing(server).Receive(time, Bytes.Empty, BytesAt(words, 3));
            }
            ServerLink link = Existing(server).Find(Bytes.Empty);
            if (words[0] == "send") link?.Send(Datagrams(words));
            if (words[0] == "poll") link?.Poll(time);
            return link?.Deadline ?? Time.Never;
        }

        /// <summary>Spells out whatever is sent or delivered.</summary>
        private sealed class Recorder : ILinkOutput, IServerOutput, IBodySink
        {
            public readonly StringBuilder Line = new StringBuilder();

            public long NextNumber => 1;

            public void SendBody(Bytes body) => Hex.Append(Line, " ", body);

            public void SendPacket(Bytes packet) => Hex.Append(Line, " p:", packet);

            public void Deliver(Bytes datagram) => Hex.Append(Line, " d:", datagram);

            public void SendPacket(Bytes address, Bytes packet) => SendPacket(packet);

            public void Deliver(ServerLink link, Bytes datagram) => Deliver(datagram);
        }
    }
}
