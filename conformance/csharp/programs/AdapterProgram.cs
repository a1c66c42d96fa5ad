using System;
using System.IO;
using System.Text;

namespace Tightwire.Programs
{
    /// <summary>The adapter protocol on standard input and output.</summary>
    internal static class AdapterProgram
    {
        private const int BufferSize = 1 << 16;

        private static int Main()
        {
            var adapter = new Adapter();
            var input =
                new StreamReader(Console.OpenStandardInput(), Encoding.ASCII, false, BufferSize);
            var output = new StreamWriter(Console.OpenStandardOutput(), Encoding.ASCII, BufferSize);
            try
            {
                for (string request; (request = input.ReadLine()) != null;)
                {
                    output.Write(adapter.Answer(request));
                    output.Write('\n');
                    output.Flush();
                }
                return 0;
            }
            catch (FormatException error)
            {
                Console.Error.WriteLine("adapter: bad request: " + error.Message);
                return 2;
            }
        }
    }
}
